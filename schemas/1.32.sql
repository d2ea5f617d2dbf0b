-- MediaWiki 1.32: the tables that are new or changed since 1.31.

CREATE TABLE `archive` (
  `ar_id` int unsigned NOT NULL AUTO_INCREMENT,
  `ar_namespace` int NOT NULL DEFAULT 0,
  `ar_title` varbinary(255) NOT NULL DEFAULT '',
  `ar_comment` varbinary(767) NOT NULL DEFAULT '',
  `ar_comment_id` bigint unsigned NOT NULL DEFAULT 0,
  `ar_user` int unsigned NOT NULL DEFAULT 0,
  `ar_user_text` varbinary(255) NOT NULL DEFAULT '',
  `ar_actor` bigint unsigned NOT NULL DEFAULT 0,
  `ar_timestamp` binary(14) NOT NULL DEFAULT '',
  `ar_minor_edit` tinyint NOT NULL DEFAULT 0,
  `ar_rev_id` int unsigned NOT NULL,
  `ar_text_id` int unsigned NOT NULL DEFAULT 0,
  `ar_deleted` tinyint unsigned NOT NULL DEFAULT 0,
  `ar_len` int unsigned,
  `ar_page_id` int unsigned,
  `ar_parent_id` int unsigned,
  `ar_sha1` varbinary(32) NOT NULL DEFAULT '',
  `ar_content_model` varbinary(32),
  `ar_content_format` varbinary(64),
  PRIMARY KEY (`ar_id`),
  UNIQUE KEY `ar_revid_uniq` (`ar_rev_id`),
  KEY `ar_actor_timestamp` (`ar_actor`, `ar_timestamp`),
  KEY `ar_usertext_timestamp` (`ar_user_text`, `ar_timestamp`),
  KEY `name_title_timestamp` (`ar_namespace`, `ar_title`, `ar_timestamp`)
);

CREATE TABLE `change_tag` (
  `ct_id` int unsigned NOT NULL AUTO_INCREMENT,
  `ct_rc_id` int,
  `ct_log_id` int unsigned,
  `ct_rev_id` int unsigned,
  `ct_tag` varchar(255) NOT NULL DEFAULT '',
  `ct_params` blob,
  `ct_tag_id` int unsigned,
  PRIMARY KEY (`ct_id`),
  KEY `change_tag_rc_tag_nonuniq` (`ct_rc_id`, `ct_tag`),
  KEY `change_tag_log_tag_nonuniq` (`ct_log_id`, `ct_tag`),
  KEY `change_tag_rev_tag_nonuniq` (`ct_rev_id`, `ct_tag`),
  UNIQUE KEY `change_tag_rc_tag_id` (`ct_rc_id`, `ct_tag_id`),
  UNIQUE KEY `change_tag_log_tag_id` (`ct_log_id`, `ct_tag_id`),
  UNIQUE KEY `change_tag_rev_tag_id` (`ct_rev_id`, `ct_tag_id`),
  KEY `change_tag_tag_id` (`ct_tag`, `ct_rc_id`, `ct_rev_id`, `ct_log_id`),
  KEY `change_tag_tag_id_id` (`ct_tag_id`, `ct_rc_id`, `ct_rev_id`, `ct_log_id`)
);

CREATE TABLE `change_tag_def` (
  `ctd_id` int unsigned NOT NULL AUTO_INCREMENT,
  `ctd_name` varbinary(255) NOT NULL,
  `ctd_user_defined` tinyint(1) NOT NULL,
  `ctd_count` bigint unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`ctd_id`),
  UNIQUE KEY `ctd_name` (`ctd_name`),
  KEY `ctd_count` (`ctd_count`),
  KEY `ctd_user_defined` (`ctd_user_defined`)
);

CREATE TABLE `externallinks` (
  `el_id` int unsigned NOT NULL AUTO_INCREMENT,
  `el_from` int unsigned NOT NULL DEFAULT 0,
  `el_to` blob NOT NULL,
  `el_index` blob NOT NULL,
  `el_index_60` varbinary(60) NOT NULL,
  PRIMARY KEY (`el_id`),
  KEY `el_from` (`el_from`, `el_to`(40)),
  KEY `el_to` (`el_to`(60), `el_from`),
  KEY `el_index` (`el_index`(60)),
  KEY `el_index_60` (`el_index_60`, `el_id`),
  KEY `el_from_index_60` (`el_from`, `el_index_60`, `el_id`)
);

CREATE TABLE `interwiki` (
  `iw_prefix` varchar(32) NOT NULL,
  `iw_url` blob NOT NULL,
  `iw_api` blob NOT NULL,
  `iw_wikiid` varchar(64) NOT NULL,
  `iw_local` bool NOT NULL,
  `iw_trans` tinyint NOT NULL DEFAULT 0,
  PRIMARY KEY (`iw_prefix`)
);

CREATE TABLE `ipblocks` (
  `ipb_id` int NOT NULL AUTO_INCREMENT,
  `ipb_address` tinyblob NOT NULL,
  `ipb_user` int unsigned NOT NULL DEFAULT 0,
  `ipb_by` int unsigned NOT NULL DEFAULT 0,
  `ipb_by_text` varbinary(255) NOT NULL DEFAULT '',
  `ipb_by_actor` bigint unsigned NOT NULL DEFAULT 0,
  `ipb_reason` varbinary(767) NOT NULL DEFAULT '',
  `ipb_reason_id` bigint unsigned NOT NULL DEFAULT 0,
  `ipb_timestamp` binary(14) NOT NULL DEFAULT '',
  `ipb_auto` tinyint(1) NOT NULL DEFAULT 0,
  `ipb_anon_only` tinyint(1) NOT NULL DEFAULT 0,
  `ipb_create_account` tinyint(1) NOT NULL DEFAULT 1,
  `ipb_enable_autoblock` tinyint(1) NOT NULL DEFAULT 1,
  `ipb_expiry` varbinary(14) NOT NULL DEFAULT '',
  `ipb_range_start` tinyblob NOT NULL,
  `ipb_range_end` tinyblob NOT NULL,
  `ipb_deleted` tinyint(1) NOT NULL DEFAULT 0,
  `ipb_block_email` tinyint(1) NOT NULL DEFAULT 0,
  `ipb_allow_usertalk` tinyint(1) NOT NULL DEFAULT 0,
  `ipb_parent_block_id` int,
  `ipb_sitewide` tinyint(1) NOT NULL DEFAULT 1,
  PRIMARY KEY (`ipb_id`),
  UNIQUE KEY `ipb_address` (`ipb_address`(255), `ipb_user`, `ipb_auto`, `ipb_anon_only`),
  KEY `ipb_expiry` (`ipb_expiry`),
  KEY `ipb_parent_block_id` (`ipb_parent_block_id`),
  KEY `ipb_range` (`ipb_range_start`(8), `ipb_range_end`(8)),
  KEY `ipb_timestamp` (`ipb_timestamp`),
  KEY `ipb_user` (`ipb_user`)
);

CREATE TABLE `ipblocks_restrictions` (
  `ir_ipb_id` int NOT NULL,
  `ir_type` tinyint(1) NOT NULL,
  `ir_value` int NOT NULL,
  PRIMARY KEY (`ir_ipb_id`, `ir_type`, `ir_value`),
  KEY `ir_type_value` (`ir_type`, `ir_value`)
);

CREATE TABLE `logging` (
  `log_id` int unsigned NOT NULL AUTO_INCREMENT,
  `log_type` varbinary(32) NOT NULL DEFAULT '',
  `log_action` varbinary(32) NOT NULL DEFAULT '',
  `log_timestamp` binary(14) NOT NULL DEFAULT '19700101000000',
  `log_user` int unsigned NOT NULL DEFAULT 0,
  `log_user_text` varbinary(255) NOT NULL DEFAULT '',
  `log_actor` bigint unsigned NOT NULL DEFAULT 0,
  `log_namespace` int NOT NULL DEFAULT 0,
  `log_title` varbinary(255) NOT NULL DEFAULT '',
  `log_page` int unsigned,
  `log_comment` varbinary(767) NOT NULL DEFAULT '',
  `log_comment_id` bigint unsigned NOT NULL DEFAULT 0,
  `log_params` blob NOT NULL,
  `log_deleted` tinyint unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`log_id`),
  KEY `actor_time` (`log_actor`, `log_timestamp`),
  KEY `log_actor_type_time` (`log_actor`, `log_type`, `log_timestamp`),
  KEY `log_page_id_time` (`log_page`, `log_timestamp`),
  KEY `log_type_action` (`log_type`, `log_action`, `log_timestamp`),
  KEY `log_user_text_time` (`log_user_text`, `log_timestamp`),
  KEY `log_user_text_type_time` (`log_user_text`, `log_type`, `log_timestamp`),
  KEY `log_user_type_time` (`log_user`, `log_type`, `log_timestamp`),
  KEY `page_time` (`log_namespace`, `log_title`, `log_timestamp`),
  KEY `times` (`log_timestamp`),
  KEY `type_time` (`log_type`, `log_timestamp`),
  KEY `user_time` (`log_user`, `log_timestamp`)
);

CREATE TABLE `page_props` (
  `pp_page` int NOT NULL,
  `pp_propname` varbinary(60) NOT NULL,
  `pp_value` blob NOT NULL,
  `pp_sortkey` float,
  PRIMARY KEY (`pp_page`, `pp_propname`),
  UNIQUE KEY `pp_propname_page` (`pp_propname`, `pp_page`),
  UNIQUE KEY `pp_propname_sortkey_page` (`pp_propname`, `pp_sortkey`, `pp_page`)
);

CREATE TABLE `protected_titles` (
  `pt_namespace` int NOT NULL,
  `pt_title` varchar(255) binary NOT NULL,
  `pt_user` int unsigned NOT NULL,
  `pt_reason` varbinary(767) DEFAULT '',
  `pt_reason_id` bigint unsigned NOT NULL DEFAULT 0,
  `pt_timestamp` binary(14) NOT NULL,
  `pt_expiry` varbinary(14) NOT NULL DEFAULT '',
  `pt_create_perm` varbinary(60) NOT NULL,
  PRIMARY KEY (`pt_namespace`, `pt_title`),
  KEY `pt_timestamp` (`pt_timestamp`)
);

CREATE TABLE `recentchanges` (
  `rc_id` int NOT NULL AUTO_INCREMENT,
  `rc_timestamp` varbinary(14) NOT NULL DEFAULT '',
  `rc_user` int unsigned NOT NULL DEFAULT 0,
  `rc_user_text` varbinary(255) NOT NULL DEFAULT '',
  `rc_actor` bigint unsigned NOT NULL DEFAULT 0,
  `rc_namespace` int NOT NULL DEFAULT 0,
  `rc_title` varbinary(255) NOT NULL DEFAULT '',
  `rc_comment` varbinary(767) NOT NULL DEFAULT '',
  `rc_comment_id` bigint unsigned NOT NULL DEFAULT 0,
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
  KEY `new_name_timestamp` (`rc_new`, `rc_namespace`, `rc_timestamp`),
  KEY `rc_actor` (`rc_actor`, `rc_timestamp`),
  KEY `rc_cur_id` (`rc_cur_id`),
  KEY `rc_ip` (`rc_ip`),
  KEY `rc_namespace_title_timestamp` (`rc_namespace`, `rc_title`, `rc_timestamp`),
  KEY `rc_name_type_patrolled_timestamp` (`rc_namespace`, `rc_type`, `rc_patrolled`, `rc_timestamp`),
  KEY `rc_ns_actor` (`rc_namespace`, `rc_actor`),
  KEY `rc_ns_usertext` (`rc_namespace`, `rc_user_text`),
  KEY `rc_this_oldid` (`rc_this_oldid`),
  KEY `rc_timestamp` (`rc_timestamp`),
  KEY `rc_user_text` (`rc_user_text`, `rc_timestamp`)
);

CREATE TABLE `site_identifiers` (
  `si_site` int unsigned NOT NULL,
  `si_type` varbinary(32) NOT NULL,
  `si_key` varbinary(32) NOT NULL,
  PRIMARY KEY (`si_type`, `si_key`),
  KEY `site_ids_key` (`si_key`),
  KEY `site_ids_site` (`si_site`)
);
