-- MediaWiki 1.42: the tables that are new or changed since 1.41.

CREATE TABLE `block` (
  `bl_id` int unsigned NOT NULL AUTO_INCREMENT,
  `bl_target` int unsigned NOT NULL,
  `bl_by_actor` bigint unsigned NOT NULL,
  `bl_reason_id` bigint unsigned NOT NULL,
  `bl_timestamp` binary(14) NOT NULL,
  `bl_anon_only` tinyint(1) NOT NULL DEFAULT 0,
  `bl_create_account` tinyint(1) NOT NULL DEFAULT 1,
  `bl_enable_autoblock` tinyint(1) NOT NULL DEFAULT 1,
  `bl_expiry` varbinary(14) NOT NULL,
  `bl_deleted` tinyint(1) NOT NULL DEFAULT 0,
  `bl_block_email` tinyint(1) NOT NULL DEFAULT 0,
  `bl_allow_usertalk` tinyint(1) NOT NULL DEFAULT 0,
  `bl_parent_block_id` int unsigned,
  `bl_sitewide` tinyint(1) NOT NULL DEFAULT 1,
  PRIMARY KEY (`bl_id`),
  KEY `bl_expiry` (`bl_expiry`),
  KEY `bl_parent_block_id` (`bl_parent_block_id`),
  KEY `bl_target` (`bl_target`),
  KEY `bl_timestamp` (`bl_timestamp`)
);

CREATE TABLE `block_target` (
  `bt_id` int unsigned NOT NULL AUTO_INCREMENT,
  `bt_address` tinyblob,
  `bt_user` int unsigned,
  `bt_user_text` varbinary(255),
  `bt_auto` tinyint(1) NOT NULL DEFAULT 0,
  `bt_range_start` tinyblob,
  `bt_range_end` tinyblob,
  `bt_ip_hex` tinyblob,
  `bt_count` int NOT NULL DEFAULT 0,
  PRIMARY KEY (`bt_id`),
  KEY `bt_address` (`bt_address`(42)),
  KEY `bt_ip_user_text` (`bt_ip_hex`(35), `bt_user_text`),
  KEY `bt_range` (`bt_range_start`(35), `bt_range_end`(35)),
  KEY `bt_user` (`bt_user`)
);

CREATE TABLE `categorylinks` (
  `cl_from` int unsigned NOT NULL DEFAULT 0,
  `cl_to` varbinary(255) NOT NULL DEFAULT '',
  `cl_sortkey` varbinary(230) NOT NULL DEFAULT '',
  `cl_sortkey_prefix` varbinary(255) NOT NULL DEFAULT '',
  `cl_timestamp` timestamp NOT NULL,
  `cl_collation` varbinary(32) NOT NULL DEFAULT '',
  `cl_type` enum('page','subcat','file') NOT NULL DEFAULT 'page',
  PRIMARY KEY (`cl_from`, `cl_to`),
  KEY `cl_sortkey` (`cl_to`, `cl_type`, `cl_sortkey`, `cl_from`),
  KEY `cl_timestamp` (`cl_to`, `cl_timestamp`)
);

CREATE TABLE `iwlinks` (
  `iwl_from` int unsigned NOT NULL DEFAULT 0,
  `iwl_prefix` varbinary(32) NOT NULL DEFAULT '',
  `iwl_title` varbinary(255) NOT NULL DEFAULT '',
  PRIMARY KEY (`iwl_from`, `iwl_prefix`, `iwl_title`),
  KEY `iwl_prefix_title_from` (`iwl_prefix`, `iwl_title`, `iwl_from`)
);

CREATE TABLE `sites` (
  `site_id` int unsigned NOT NULL AUTO_INCREMENT,
  `site_global_key` varbinary(64) NOT NULL,
  `site_type` varbinary(32) NOT NULL,
  `site_group` varbinary(32) NOT NULL,
  `site_source` varbinary(32) NOT NULL,
  `site_language` varbinary(35) NOT NULL,
  `site_protocol` varbinary(32) NOT NULL,
  `site_domain` varchar(255) NOT NULL,
  `site_data` blob NOT NULL,
  `site_forward` tinyint(1) NOT NULL,
  `site_config` blob NOT NULL,
  PRIMARY KEY (`site_id`),
  UNIQUE KEY `site_global_key` (`site_global_key`)
);

CREATE TABLE `user_autocreate_serial` (
  `uas_shard` int unsigned NOT NULL,
  `uas_year` smallint unsigned NOT NULL,
  `uas_value` int unsigned NOT NULL,
  PRIMARY KEY (`uas_shard`, `uas_year`)
);
