-- MediaWiki 1.30: the tables that are new or changed since 1.29.

CREATE TABLE `archive` (
  `ar_id` int unsigned NOT NULL AUTO_INCREMENT,
  `ar_namespace` int NOT NULL DEFAULT 0,
  `ar_title` varbinary(255) NOT NULL DEFAULT '',
  `ar_text` mediumblob NOT NULL,
  `ar_comment` varbinary(767) NOT NULL DEFAULT '',
  `ar_comment_id` bigint unsigned NOT NULL DEFAULT 0,
  `ar_user` int unsigned NOT NULL DEFAULT 0,
  `ar_user_text` varbinary(255) NOT NULL,
  `ar_timestamp` binary(14) NOT NULL DEFAULT '',
  `ar_minor_edit` tinyint NOT NULL DEFAULT 0,
  `ar_flags` tinyblob NOT NULL,
  `ar_rev_id` int unsigned,
  `ar_text_id` int unsigned,
  `ar_deleted` tinyint unsigned NOT NULL DEFAULT 0,
  `ar_len` int unsigned,
  `ar_page_id` int unsigned,
  `ar_parent_id` int unsigned,
  `ar_sha1` varbinary(32) NOT NULL DEFAULT '',
  `ar_content_model` varbinary(32),
  `ar_content_format` varbinary(64),
  PRIMARY KEY (`ar_id`),
  KEY `ar_revid` (`ar_rev_id`),
  KEY `ar_usertext_timestamp` (`ar_user_text`, `ar_timestamp`),
  KEY `name_title_timestamp` (`ar_namespace`, `ar_title`, `ar_timestamp`)
);

CREATE TABLE `bot_passwords` (
  `bp_user` int unsigned NOT NULL,
  `bp_app_id` varbinary(32) NOT NULL,
  `bp_password` tinyblob NOT NULL,
  `bp_token` binary(32) NOT NULL DEFAULT '',
  `bp_restrictions` blob NOT NULL,
  `bp_grants` blob NOT NULL,
  PRIMARY KEY (`bp_user`, `bp_app_id`)
);

CREATE TABLE `categorylinks` (
  `cl_from` int unsigned NOT NULL DEFAULT 0,
  `cl_to` varchar(255) binary NOT NULL DEFAULT '',
  `cl_sortkey` varbinary(230) NOT NULL DEFAULT '',
  `cl_sortkey_prefix` varchar(255) binary NOT NULL DEFAULT '',
  `cl_timestamp` timestamp NOT NULL,
  `cl_collation` varbinary(32) NOT NULL DEFAULT '',
  `cl_type` enum('page','subcat','file') NOT NULL DEFAULT 'page',
  PRIMARY KEY (`cl_from`, `cl_to`),
  KEY `cl_sortkey` (`cl_to`, `cl_type`, `cl_sortkey`, `cl_from`),
  KEY `cl_timestamp` (`cl_to`, `cl_timestamp`),
  KEY `cl_collation_ext` (`cl_collation`, `cl_to`, `cl_type`, `cl_from`)
);

CREATE TABLE `change_tag` (
  `ct_id` int unsigned NOT NULL AUTO_INCREMENT,
  `ct_rc_id` int,
  `ct_log_id` int unsigned,
  `ct_rev_id` int unsigned,
  `ct_tag` varchar(255) NOT NULL,
  `ct_params` blob,
  PRIMARY KEY (`ct_id`),
  UNIQUE KEY `change_tag_rc_tag` (`ct_rc_id`, `ct_tag`),
  UNIQUE KEY `change_tag_log_tag` (`ct_log_id`, `ct_tag`),
  UNIQUE KEY `change_tag_rev_tag` (`ct_rev_id`, `ct_tag`),
  KEY `change_tag_tag_id` (`ct_tag`, `ct_rc_id`, `ct_rev_id`, `ct_log_id`)
);

CREATE TABLE `comment` (
  `comment_id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `comment_hash` int NOT NULL,
  `comment_text` blob NOT NULL,
  `comment_data` blob,
  PRIMARY KEY (`comment_id`),
  KEY `comment_hash` (`comment_hash`)
);

CREATE TABLE `filearchive` (
  `fa_id` int NOT NULL AUTO_INCREMENT,
  `fa_name` varbinary(255) NOT NULL DEFAULT '',
  `fa_archive_name` varbinary(255) DEFAULT '',
  `fa_storage_group` varbinary(16),
  `fa_storage_key` varbinary(64) DEFAULT '',
  `fa_deleted_user` int,
  `fa_deleted_timestamp` binary(14) DEFAULT '',
  `fa_deleted_reason` varbinary(767) DEFAULT '',
  `fa_deleted_reason_id` bigint unsigned NOT NULL DEFAULT 0,
  `fa_size` int unsigned DEFAULT 0,
  `fa_width` int DEFAULT 0,
  `fa_height` int DEFAULT 0,
  `fa_metadata` mediumblob,
  `fa_bits` int DEFAULT 0,
  `fa_media_type` enum('UNKNOWN','BITMAP','DRAWING','AUDIO','VIDEO','MULTIMEDIA','OFFICE','TEXT','EXECUTABLE','ARCHIVE','3D'),
  `fa_major_mime` enum('unknown','application','audio','image','text','video','message','model','multipart','chemical') DEFAULT 'unknown',
  `fa_minor_mime` varbinary(100) DEFAULT 'unknown',
  `fa_description` varbinary(767) DEFAULT '',
  `fa_description_id` bigint unsigned NOT NULL DEFAULT 0,
  `fa_user` int unsigned DEFAULT 0,
  `fa_user_text` varbinary(255),
  `fa_timestamp` binary(14) DEFAULT '',
  `fa_deleted` tinyint unsigned NOT NULL DEFAULT 0,
  `fa_sha1` varbinary(32) NOT NULL DEFAULT '',
  PRIMARY KEY (`fa_id`),
  KEY `fa_deleted_timestamp` (`fa_deleted_timestamp`),
  KEY `fa_name` (`fa_name`, `fa_timestamp`),
  KEY `fa_sha1` (`fa_sha1`(10)),
  KEY `fa_storage_group` (`fa_storage_group`, `fa_storage_key`),
  KEY `fa_user_timestamp` (`fa_user_text`, `fa_timestamp`)
);

CREATE TABLE `image` (
  `img_name` varchar(255) binary NOT NULL DEFAULT '',
  `img_size` int unsigned NOT NULL DEFAULT 0,
  `img_width` int NOT NULL DEFAULT 0,
  `img_height` int NOT NULL DEFAULT 0,
  `img_metadata` mediumblob NOT NULL,
  `img_bits` int NOT NULL DEFAULT 0,
  `img_media_type` enum('UNKNOWN','BITMAP','DRAWING','AUDIO','VIDEO','MULTIMEDIA','OFFICE','TEXT','EXECUTABLE','ARCHIVE','3D'),
  `img_major_mime` enum('unknown','application','audio','image','text','video','message','model','multipart','chemical') NOT NULL DEFAULT 'unknown',
  `img_minor_mime` varbinary(100) NOT NULL DEFAULT 'unknown',
  `img_description` varbinary(767) NOT NULL DEFAULT '',
  `img_user` int unsigned NOT NULL DEFAULT 0,
  `img_user_text` varchar(255) binary NOT NULL,
  `img_timestamp` varbinary(14) NOT NULL DEFAULT '',
  `img_sha1` varbinary(32) NOT NULL DEFAULT '',
  PRIMARY KEY (`img_name`),
  KEY `img_user_timestamp` (`img_user`, `img_timestamp`),
  KEY `img_usertext_timestamp` (`img_user_text`, `img_timestamp`),
  KEY `img_size` (`img_size`),
  KEY `img_timestamp` (`img_timestamp`),
  KEY `img_sha1` (`img_sha1`(10)),
  KEY `img_media_mime` (`img_media_type`, `img_major_mime`, `img_minor_mime`)
);

CREATE TABLE `image_comment_temp` (
  `imgcomment_name` varbinary(255) NOT NULL,
  `imgcomment_description_id` bigint unsigned NOT NULL,
  PRIMARY KEY (`imgcomment_name`, `imgcomment_description_id`),
  UNIQUE KEY `imgcomment_name` (`imgcomment_name`)
);

CREATE TABLE `imagelinks` (
  `il_from` int unsigned NOT NULL DEFAULT 0,
  `il_from_namespace` int NOT NULL DEFAULT 0,
  `il_to` varchar(255) binary NOT NULL DEFAULT '',
  PRIMARY KEY (`il_from`, `il_to`),
  KEY `il_to` (`il_to`, `il_from`),
  KEY `il_backlinks_namespace` (`il_from_namespace`, `il_to`, `il_from`)
);

CREATE TABLE `ip_changes` (
  `ipc_rev_id` int unsigned NOT NULL DEFAULT 0,
  `ipc_rev_timestamp` binary(14) NOT NULL DEFAULT '',
  `ipc_hex` varbinary(35) NOT NULL DEFAULT '',
  PRIMARY KEY (`ipc_rev_id`),
  KEY `ipc_hex_time` (`ipc_hex`, `ipc_rev_timestamp`),
  KEY `ipc_rev_timestamp` (`ipc_rev_timestamp`)
);

CREATE TABLE `ipblocks` (
  `ipb_id` int NOT NULL AUTO_INCREMENT,
  `ipb_address` tinyblob NOT NULL,
  `ipb_user` int unsigned NOT NULL DEFAULT 0,
  `ipb_by` int unsigned NOT NULL DEFAULT 0,
  `ipb_by_text` varbinary(255) NOT NULL DEFAULT '',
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
  PRIMARY KEY (`ipb_id`),
  UNIQUE KEY `ipb_address` (`ipb_address`(255), `ipb_user`, `ipb_auto`, `ipb_anon_only`),
  KEY `ipb_expiry` (`ipb_expiry`),
  KEY `ipb_parent_block_id` (`ipb_parent_block_id`),
  KEY `ipb_range` (`ipb_range_start`(8), `ipb_range_end`(8)),
  KEY `ipb_timestamp` (`ipb_timestamp`),
  KEY `ipb_user` (`ipb_user`)
);

CREATE TABLE `iwlinks` (
  `iwl_from` int unsigned NOT NULL DEFAULT 0,
  `iwl_prefix` varbinary(20) NOT NULL DEFAULT '',
  `iwl_title` varchar(255) binary NOT NULL DEFAULT '',
  PRIMARY KEY (`iwl_from`, `iwl_prefix`, `iwl_title`),
  KEY `iwl_prefix_title_from` (`iwl_prefix`, `iwl_title`, `iwl_from`),
  KEY `iwl_prefix_from_title` (`iwl_prefix`, `iwl_from`, `iwl_title`)
);

CREATE TABLE `l10n_cache` (
  `lc_lang` varbinary(32) NOT NULL,
  `lc_key` varbinary(255) NOT NULL,
  `lc_value` mediumblob NOT NULL,
  PRIMARY KEY (`lc_lang`, `lc_key`)
);

CREATE TABLE `langlinks` (
  `ll_from` int unsigned NOT NULL DEFAULT 0,
  `ll_lang` varbinary(20) NOT NULL DEFAULT '',
  `ll_title` varchar(255) binary NOT NULL DEFAULT '',
  PRIMARY KEY (`ll_from`, `ll_lang`),
  KEY `ll_lang` (`ll_lang`, `ll_title`)
);

CREATE TABLE `log_search` (
  `ls_field` varbinary(32) NOT NULL,
  `ls_value` varbinary(255) NOT NULL,
  `ls_log_id` int unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`ls_field`, `ls_value`, `ls_log_id`),
  KEY `ls_log_id` (`ls_log_id`)
);

CREATE TABLE `logging` (
  `log_id` int unsigned NOT NULL AUTO_INCREMENT,
  `log_type` varbinary(32) NOT NULL DEFAULT '',
  `log_action` varbinary(32) NOT NULL DEFAULT '',
  `log_timestamp` binary(14) NOT NULL DEFAULT '19700101000000',
  `log_user` int unsigned NOT NULL DEFAULT 0,
  `log_user_text` varbinary(255) NOT NULL DEFAULT '',
  `log_namespace` int NOT NULL DEFAULT 0,
  `log_title` varbinary(255) NOT NULL DEFAULT '',
  `log_page` int unsigned,
  `log_comment` varbinary(767) NOT NULL DEFAULT '',
  `log_comment_id` bigint unsigned NOT NULL DEFAULT 0,
  `log_params` blob NOT NULL,
  `log_deleted` tinyint unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`log_id`),
  KEY `log_page_id_time` (`log_page`, `log_timestamp`),
  KEY `log_user_text_time` (`log_user_text`, `log_timestamp`),
  KEY `log_user_text_type_time` (`log_user_text`, `log_type`, `log_timestamp`),
  KEY `log_user_type_time` (`log_user`, `log_type`, `log_timestamp`),
  KEY `page_time` (`log_namespace`, `log_title`, `log_timestamp`),
  KEY `times` (`log_timestamp`),
  KEY `type_action` (`log_type`, `log_action`, `log_timestamp`),
  KEY `type_time` (`log_type`, `log_timestamp`),
  KEY `user_time` (`log_user`, `log_timestamp`)
);

CREATE TABLE `module_deps` (
  `md_module` varbinary(255) NOT NULL,
  `md_skin` varbinary(32) NOT NULL,
  `md_deps` mediumblob NOT NULL,
  PRIMARY KEY (`md_module`, `md_skin`)
);

CREATE TABLE `oldimage` (
  `oi_name` varbinary(255) NOT NULL DEFAULT '',
  `oi_archive_name` varbinary(255) NOT NULL DEFAULT '',
  `oi_size` int unsigned NOT NULL DEFAULT 0,
  `oi_width` int NOT NULL DEFAULT 0,
  `oi_height` int NOT NULL DEFAULT 0,
  `oi_bits` int NOT NULL DEFAULT 0,
  `oi_description` varbinary(767) NOT NULL DEFAULT '',
  `oi_description_id` bigint unsigned NOT NULL DEFAULT 0,
  `oi_user` int unsigned NOT NULL DEFAULT 0,
  `oi_user_text` varbinary(255) NOT NULL,
  `oi_timestamp` binary(14) NOT NULL DEFAULT '',
  `oi_metadata` mediumblob NOT NULL,
  `oi_media_type` enum('UNKNOWN','BITMAP','DRAWING','AUDIO','VIDEO','MULTIMEDIA','OFFICE','TEXT','EXECUTABLE','ARCHIVE','3D'),
  `oi_major_mime` enum('unknown','application','audio','image','text','video','message','model','multipart','chemical') NOT NULL DEFAULT 'unknown',
  `oi_minor_mime` varbinary(100) NOT NULL DEFAULT 'unknown',
  `oi_deleted` tinyint unsigned NOT NULL DEFAULT 0,
  `oi_sha1` varbinary(32) NOT NULL DEFAULT '',
  KEY `oi_name_archive_name` (`oi_name`, `oi_archive_name`(14)),
  KEY `oi_name_timestamp` (`oi_name`, `oi_timestamp`),
  KEY `oi_sha1` (`oi_sha1`(10)),
  KEY `oi_usertext_timestamp` (`oi_user_text`, `oi_timestamp`)
);

CREATE TABLE `page_restrictions` (
  `pr_id` int unsigned NOT NULL AUTO_INCREMENT,
  `pr_page` int NOT NULL,
  `pr_type` varbinary(60) NOT NULL,
  `pr_level` varbinary(60) NOT NULL,
  `pr_cascade` tinyint NOT NULL,
  `pr_user` int unsigned,
  `pr_expiry` varbinary(14),
  PRIMARY KEY (`pr_id`),
  UNIQUE KEY `pr_pagetype` (`pr_page`, `pr_type`),
  KEY `pr_typelevel` (`pr_type`, `pr_level`),
  KEY `pr_level` (`pr_level`),
  KEY `pr_cascade` (`pr_cascade`)
);

CREATE TABLE `pagelinks` (
  `pl_from` int unsigned NOT NULL DEFAULT 0,
  `pl_from_namespace` int NOT NULL DEFAULT 0,
  `pl_namespace` int NOT NULL DEFAULT 0,
  `pl_title` varchar(255) binary NOT NULL DEFAULT '',
  PRIMARY KEY (`pl_from`, `pl_namespace`, `pl_title`),
  KEY `pl_namespace` (`pl_namespace`, `pl_title`, `pl_from`),
  KEY `pl_backlinks_namespace` (`pl_from_namespace`, `pl_namespace`, `pl_title`, `pl_from`)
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
  UNIQUE KEY `pt_namespace_title` (`pt_namespace`, `pt_title`),
  KEY `pt_timestamp` (`pt_timestamp`)
);

CREATE TABLE `querycache_info` (
  `qci_type` varbinary(32) NOT NULL DEFAULT '',
  `qci_timestamp` binary(14) NOT NULL DEFAULT '19700101000000',
  PRIMARY KEY (`qci_type`)
);

CREATE TABLE `recentchanges` (
  `rc_id` int NOT NULL AUTO_INCREMENT,
  `rc_timestamp` varbinary(14) NOT NULL DEFAULT '',
  `rc_user` int unsigned NOT NULL DEFAULT 0,
  `rc_user_text` varbinary(255) NOT NULL,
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
  KEY `rc_cur_id` (`rc_cur_id`),
  KEY `rc_ip` (`rc_ip`),
  KEY `rc_namespace_title` (`rc_namespace`, `rc_title`),
  KEY `rc_name_type_patrolled_timestamp` (`rc_namespace`, `rc_type`, `rc_patrolled`, `rc_timestamp`),
  KEY `rc_ns_usertext` (`rc_namespace`, `rc_user_text`),
  KEY `rc_timestamp` (`rc_timestamp`),
  KEY `rc_user_text` (`rc_user_text`, `rc_timestamp`)
);

CREATE TABLE `revision` (
  `rev_id` int unsigned NOT NULL AUTO_INCREMENT,
  `rev_page` int unsigned NOT NULL,
  `rev_text_id` int unsigned NOT NULL,
  `rev_comment` varbinary(767) NOT NULL DEFAULT '',
  `rev_user` int unsigned NOT NULL DEFAULT 0,
  `rev_user_text` varbinary(255) NOT NULL DEFAULT '',
  `rev_timestamp` binary(14) NOT NULL DEFAULT '',
  `rev_minor_edit` tinyint unsigned NOT NULL DEFAULT 0,
  `rev_deleted` tinyint unsigned NOT NULL DEFAULT 0,
  `rev_len` int unsigned,
  `rev_parent_id` int unsigned,
  `rev_sha1` varbinary(32) NOT NULL DEFAULT '',
  `rev_content_model` varbinary(32),
  `rev_content_format` varbinary(64),
  PRIMARY KEY (`rev_id`),
  KEY `page_timestamp` (`rev_page`, `rev_timestamp`),
  KEY `page_user_timestamp` (`rev_page`, `rev_user`, `rev_timestamp`),
  KEY `rev_page_id` (`rev_page`, `rev_id`),
  KEY `rev_timestamp` (`rev_timestamp`),
  KEY `usertext_timestamp` (`rev_user_text`, `rev_timestamp`),
  KEY `user_timestamp` (`rev_user`, `rev_timestamp`)
);

CREATE TABLE `revision_comment_temp` (
  `revcomment_rev` int unsigned NOT NULL,
  `revcomment_comment_id` bigint unsigned NOT NULL,
  PRIMARY KEY (`revcomment_rev`, `revcomment_comment_id`),
  UNIQUE KEY `revcomment_rev` (`revcomment_rev`)
);

CREATE TABLE `site_stats` (
  `ss_row_id` int unsigned NOT NULL,
  `ss_total_edits` bigint unsigned DEFAULT 0,
  `ss_good_articles` bigint unsigned DEFAULT 0,
  `ss_total_pages` bigint DEFAULT -1,
  `ss_users` bigint DEFAULT -1,
  `ss_active_users` bigint DEFAULT -1,
  `ss_images` int DEFAULT 0,
  PRIMARY KEY (`ss_row_id`)
);

CREATE TABLE `tag_summary` (
  `ts_id` int unsigned NOT NULL AUTO_INCREMENT,
  `ts_rc_id` int,
  `ts_log_id` int unsigned,
  `ts_rev_id` int unsigned,
  `ts_tags` blob NOT NULL,
  PRIMARY KEY (`ts_id`),
  UNIQUE KEY `tag_summary_log_id` (`ts_log_id`),
  UNIQUE KEY `tag_summary_rc_id` (`ts_rc_id`),
  UNIQUE KEY `tag_summary_rev_id` (`ts_rev_id`)
);

CREATE TABLE `templatelinks` (
  `tl_from` int unsigned NOT NULL DEFAULT 0,
  `tl_from_namespace` int NOT NULL DEFAULT 0,
  `tl_namespace` int NOT NULL DEFAULT 0,
  `tl_title` varchar(255) binary NOT NULL DEFAULT '',
  PRIMARY KEY (`tl_from`, `tl_namespace`, `tl_title`),
  KEY `tl_namespace` (`tl_namespace`, `tl_title`, `tl_from`),
  KEY `tl_backlinks_namespace` (`tl_from_namespace`, `tl_namespace`, `tl_title`, `tl_from`)
);

CREATE TABLE `transcache` (
  `tc_url` varbinary(255) NOT NULL,
  `tc_contents` blob,
  `tc_time` binary(14) NOT NULL,
  PRIMARY KEY (`tc_url`)
);

CREATE TABLE `uploadstash` (
  `us_id` int unsigned NOT NULL AUTO_INCREMENT,
  `us_user` int unsigned NOT NULL,
  `us_key` varbinary(255) NOT NULL,
  `us_orig_path` varbinary(255) NOT NULL,
  `us_path` varbinary(255) NOT NULL,
  `us_source_type` varbinary(50),
  `us_timestamp` varbinary(14) NOT NULL,
  `us_status` varbinary(50) NOT NULL,
  `us_chunk_inx` int unsigned,
  `us_props` blob,
  `us_size` int unsigned NOT NULL,
  `us_sha1` varbinary(31) NOT NULL,
  `us_mime` varbinary(255),
  `us_media_type` enum('UNKNOWN','BITMAP','DRAWING','AUDIO','VIDEO','MULTIMEDIA','OFFICE','TEXT','EXECUTABLE','ARCHIVE','3D'),
  `us_image_width` int unsigned,
  `us_image_height` int unsigned,
  `us_image_bits` smallint unsigned,
  PRIMARY KEY (`us_id`),
  UNIQUE KEY `us_key` (`us_key`),
  KEY `us_timestamp` (`us_timestamp`),
  KEY `us_user` (`us_user`)
);

CREATE TABLE `user_former_groups` (
  `ufg_user` int unsigned NOT NULL DEFAULT 0,
  `ufg_group` varbinary(255) NOT NULL DEFAULT '',
  PRIMARY KEY (`ufg_user`, `ufg_group`)
);

CREATE TABLE `user_properties` (
  `up_user` int unsigned NOT NULL,
  `up_property` varbinary(255) NOT NULL,
  `up_value` blob,
  PRIMARY KEY (`up_user`, `up_property`),
  KEY `user_properties_property` (`up_property`)
);
