-- MediaWiki 1.39: the tables that are new or changed since 1.38.

CREATE TABLE `ipblocks` (
  `ipb_id` int unsigned NOT NULL AUTO_INCREMENT,
  `ipb_address` tinyblob NOT NULL,
  `ipb_user` int unsigned NOT NULL DEFAULT 0,
  `ipb_by_actor` bigint unsigned NOT NULL,
  `ipb_reason_id` bigint unsigned NOT NULL,
  `ipb_timestamp` binary(14) NOT NULL,
  `ipb_auto` tinyint(1) NOT NULL DEFAULT 0,
  `ipb_anon_only` tinyint(1) NOT NULL DEFAULT 0,
  `ipb_create_account` tinyint(1) NOT NULL DEFAULT 1,
  `ipb_enable_autoblock` tinyint(1) NOT NULL DEFAULT 1,
  `ipb_expiry` varbinary(14) NOT NULL,
  `ipb_range_start` tinyblob NOT NULL,
  `ipb_range_end` tinyblob NOT NULL,
  `ipb_deleted` tinyint(1) NOT NULL DEFAULT 0,
  `ipb_block_email` tinyint(1) NOT NULL DEFAULT 0,
  `ipb_allow_usertalk` tinyint(1) NOT NULL DEFAULT 0,
  `ipb_parent_block_id` int unsigned,
  `ipb_sitewide` tinyint(1) NOT NULL DEFAULT 1,
  PRIMARY KEY (`ipb_id`),
  UNIQUE KEY `ipb_address_unique` (`ipb_address`(255), `ipb_user`, `ipb_auto`),
  KEY `ipb_expiry` (`ipb_expiry`),
  KEY `ipb_parent_block_id` (`ipb_parent_block_id`),
  KEY `ipb_range` (`ipb_range_start`(8), `ipb_range_end`(8)),
  KEY `ipb_timestamp` (`ipb_timestamp`),
  KEY `ipb_user` (`ipb_user`)
);

CREATE TABLE `ipblocks_restrictions` (
  `ir_ipb_id` int unsigned NOT NULL,
  `ir_type` tinyint NOT NULL,
  `ir_value` int unsigned NOT NULL,
  PRIMARY KEY (`ir_ipb_id`, `ir_type`, `ir_value`),
  KEY `ir_type_value` (`ir_type`, `ir_value`)
);

CREATE TABLE `page` (
  `page_id` int unsigned NOT NULL AUTO_INCREMENT,
  `page_namespace` int NOT NULL,
  `page_title` varbinary(255) NOT NULL,
  `page_is_redirect` tinyint unsigned NOT NULL DEFAULT 0,
  `page_is_new` tinyint unsigned NOT NULL DEFAULT 0,
  `page_random` double precision unsigned NOT NULL,
  `page_touched` binary(14) NOT NULL,
  `page_links_updated` varbinary(14),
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

CREATE TABLE `templatelinks` (
  `tl_from` int unsigned NOT NULL DEFAULT 0,
  `tl_from_namespace` int NOT NULL DEFAULT 0,
  `tl_target_id` bigint unsigned NOT NULL,
  PRIMARY KEY (`tl_from`, `tl_target_id`),
  KEY `tl_target_id` (`tl_target_id`, `tl_from`),
  KEY `tl_backlinks_namespace_target_id` (`tl_from_namespace`, `tl_target_id`, `tl_from`)
);

CREATE TABLE `user` (
  `user_id` int unsigned NOT NULL AUTO_INCREMENT,
  `user_name` varbinary(255) NOT NULL DEFAULT '',
  `user_real_name` varbinary(255) NOT NULL DEFAULT '',
  `user_password` tinyblob NOT NULL,
  `user_newpassword` tinyblob NOT NULL,
  `user_newpass_time` binary(14),
  `user_email` tinyblob NOT NULL,
  `user_touched` binary(14) NOT NULL,
  `user_token` binary(32) NOT NULL DEFAULT '',
  `user_email_authenticated` binary(14),
  `user_email_token` binary(32),
  `user_email_token_expires` binary(14),
  `user_registration` binary(14),
  `user_editcount` int unsigned,
  `user_password_expires` varbinary(14),
  PRIMARY KEY (`user_id`),
  UNIQUE KEY `user_name` (`user_name`),
  KEY `user_email` (`user_email`(50)),
  KEY `user_email_token` (`user_email_token`)
);

CREATE TABLE `user_autocreate_serial` (
  `uas_shard` int unsigned NOT NULL,
  `uas_value` int unsigned NOT NULL,
  PRIMARY KEY (`uas_shard`)
);
