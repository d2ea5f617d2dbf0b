-- MediaWiki 1.45: the tables that are new or changed since 1.44.

CREATE TABLE `categorylinks` (
  `cl_from` int unsigned NOT NULL DEFAULT 0,
  `cl_target_id` bigint unsigned NOT NULL,
  `cl_sortkey` varbinary(230) NOT NULL DEFAULT '',
  `cl_sortkey_prefix` varbinary(255) NOT NULL DEFAULT '',
  `cl_timestamp` timestamp NOT NULL,
  `cl_type` enum('page','subcat','file') NOT NULL DEFAULT 'page',
  `cl_collation_id` smallint unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`cl_from`, `cl_target_id`),
  KEY `cl_sortkey_id` (`cl_target_id`, `cl_type`, `cl_sortkey`, `cl_from`),
  KEY `cl_timestamp_id` (`cl_target_id`, `cl_timestamp`)
);

CREATE TABLE `existencelinks` (
  `exl_from` int unsigned NOT NULL DEFAULT 0,
  `exl_target_id` bigint unsigned NOT NULL,
  PRIMARY KEY (`exl_from`, `exl_target_id`),
  KEY `exl_target_id` (`exl_target_id`, `exl_from`)
);

CREATE TABLE `recentchanges` (
  `rc_id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `rc_timestamp` binary(14) NOT NULL,
  `rc_actor` bigint unsigned NOT NULL,
  `rc_namespace` int NOT NULL DEFAULT 0,
  `rc_title` varbinary(255) NOT NULL DEFAULT '',
  `rc_comment_id` bigint unsigned NOT NULL,
  `rc_minor` tinyint unsigned NOT NULL DEFAULT 0,
  `rc_bot` tinyint unsigned NOT NULL DEFAULT 0,
  `rc_cur_id` int unsigned NOT NULL DEFAULT 0,
  `rc_this_oldid` int unsigned NOT NULL DEFAULT 0,
  `rc_last_oldid` int unsigned NOT NULL DEFAULT 0,
  `rc_type` tinyint unsigned NOT NULL DEFAULT 0,
  `rc_source` varbinary(16) NOT NULL,
  `rc_patrolled` tinyint unsigned NOT NULL DEFAULT 0,
  `rc_ip` varbinary(40) NOT NULL DEFAULT '',
  `rc_old_len` int,
  `rc_new_len` int,
  `rc_deleted` tinyint unsigned NOT NULL DEFAULT 0,
  `rc_logid` int unsigned NOT NULL DEFAULT 0,
  `rc_log_type` varbinary(255),
  `rc_log_action` varbinary(255),
  `rc_params` blob,
  PRIMARY KEY (`rc_id`),
  KEY `rc_actor` (`rc_actor`, `rc_timestamp`),
  KEY `rc_cur_id` (`rc_cur_id`),
  KEY `rc_ip` (`rc_ip`),
  KEY `rc_namespace_title_timestamp` (`rc_namespace`, `rc_title`, `rc_timestamp`),
  KEY `rc_name_source_patrolled_timestamp` (`rc_namespace`, `rc_source`, `rc_patrolled`, `rc_timestamp`),
  KEY `rc_name_type_patrolled_timestamp` (`rc_namespace`, `rc_type`, `rc_patrolled`, `rc_timestamp`),
  KEY `rc_ns_actor` (`rc_namespace`, `rc_actor`),
  KEY `rc_source_name_timestamp` (`rc_source`, `rc_namespace`, `rc_timestamp`),
  KEY `rc_this_oldid` (`rc_this_oldid`),
  KEY `rc_timestamp` (`rc_timestamp`)
);
