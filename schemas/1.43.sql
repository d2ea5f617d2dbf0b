-- MediaWiki 1.43: the tables that are new or changed since 1.42.

CREATE TABLE `change_tag` (
  `ct_id` int unsigned NOT NULL AUTO_INCREMENT,
  `ct_rc_id` bigint unsigned,
  `ct_log_id` int unsigned,
  `ct_rev_id` int unsigned,
  `ct_params` blob,
  `ct_tag_id` int unsigned NOT NULL,
  PRIMARY KEY (`ct_id`),
  UNIQUE KEY `ct_rc_tag_id` (`ct_rc_id`, `ct_tag_id`),
  UNIQUE KEY `ct_log_tag_id` (`ct_log_id`, `ct_tag_id`),
  UNIQUE KEY `ct_rev_tag_id` (`ct_rev_id`, `ct_tag_id`),
  KEY `ct_tag_id_id` (`ct_tag_id`, `ct_rc_id`, `ct_rev_id`, `ct_log_id`)
);

CREATE TABLE `page` (
  `page_id` int unsigned NOT NULL AUTO_INCREMENT,
  `page_namespace` int NOT NULL,
  `page_title` varbinary(255) NOT NULL,
  `page_is_redirect` tinyint unsigned NOT NULL DEFAULT 0,
  `page_is_new` tinyint unsigned NOT NULL DEFAULT 0,
  `page_random` double precision unsigned NOT NULL,
  `page_touched` binary(14) NOT NULL,
  `page_links_updated` binary(14),
  `page_latest` int unsigned NOT NULL,
  `page_len` int unsigned NOT NULL,
  `page_content_model` varbinary(32),
  `page_lang` varbinary(35),
  PRIMARY KEY (`page_id`),
  UNIQUE KEY `page_name_title` (`page_namespace`, `page_title`),
  KEY `page_random` (`page_random`),
  KEY `page_len` (`page_len`),
  KEY `page_redirect_namespace_len` (`page_is_redirect`, `page_namespace`, `page_len`)
);

CREATE TABLE `pagelinks` (
  `pl_from` int unsigned NOT NULL DEFAULT 0,
  `pl_from_namespace` int NOT NULL DEFAULT 0,
  `pl_target_id` bigint unsigned NOT NULL,
  PRIMARY KEY (`pl_from`, `pl_target_id`),
  KEY `pl_target_id` (`pl_target_id`, `pl_from`),
  KEY `pl_backlinks_namespace_target_id` (`pl_from_namespace`, `pl_target_id`, `pl_from`)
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
  `rc_new` tinyint unsigned NOT NULL DEFAULT 0,
  `rc_cur_id` int unsigned NOT NULL DEFAULT 0,
  `rc_this_oldid` int unsigned NOT NULL DEFAULT 0,
  `rc_last_oldid` int unsigned NOT NULL DEFAULT 0,
  `rc_type` tinyint unsigned NOT NULL DEFAULT 0,
  `rc_source` varbinary(16) NOT NULL DEFAULT '',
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
  KEY `rc_name_type_patrolled_timestamp` (`rc_namespace`, `rc_type`, `rc_patrolled`, `rc_timestamp`),
  KEY `rc_new_name_timestamp` (`rc_new`, `rc_namespace`, `rc_timestamp`),
  KEY `rc_ns_actor` (`rc_namespace`, `rc_actor`),
  KEY `rc_this_oldid` (`rc_this_oldid`),
  KEY `rc_timestamp` (`rc_timestamp`)
);

CREATE TABLE `revision` (
  `rev_id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `rev_page` int unsigned NOT NULL,
  `rev_comment_id` bigint unsigned NOT NULL,
  `rev_actor` bigint unsigned NOT NULL,
  `rev_timestamp` binary(14) NOT NULL,
  `rev_minor_edit` tinyint unsigned NOT NULL DEFAULT 0,
  `rev_deleted` tinyint unsigned NOT NULL DEFAULT 0,
  `rev_len` int unsigned,
  `rev_parent_id` bigint unsigned,
  `rev_sha1` varbinary(32) NOT NULL DEFAULT '',
  PRIMARY KEY (`rev_id`),
  KEY `rev_actor_timestamp` (`rev_actor`, `rev_timestamp`, `rev_id`),
  KEY `rev_page_actor_timestamp` (`rev_page`, `rev_actor`, `rev_timestamp`),
  KEY `rev_page_timestamp` (`rev_page`, `rev_timestamp`),
  KEY `rev_timestamp` (`rev_timestamp`)
);

CREATE TABLE `searchindex` (
  `si_page` int unsigned NOT NULL,
  `si_title` mediumtext NOT NULL,
  `si_text` mediumtext NOT NULL,
  PRIMARY KEY (`si_page`),
  FULLTEXT KEY `si_text` (`si_text`),
  FULLTEXT KEY `si_title` (`si_title`)
);
