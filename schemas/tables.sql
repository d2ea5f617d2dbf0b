-- MediaWiki 1.46: all core tables, then the extensions' tables that Wikimedia dumps.

CREATE TABLE `actor` (
  `actor_id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `actor_user` int unsigned,
  `actor_name` varbinary(255) NOT NULL,
  PRIMARY KEY (`actor_id`),
  UNIQUE KEY `actor_name` (`actor_name`),
  UNIQUE KEY `actor_user` (`actor_user`)
);

CREATE TABLE `archive` (
  `ar_id` int unsigned NOT NULL AUTO_INCREMENT,
  `ar_namespace` int NOT NULL DEFAULT 0,
  `ar_title` varbinary(255) NOT NULL DEFAULT '',
  `ar_comment_id` bigint unsigned NOT NULL,
  `ar_actor` bigint unsigned NOT NULL,
  `ar_timestamp` binary(14) NOT NULL,
  `ar_minor_edit` tinyint NOT NULL DEFAULT 0,
  `ar_rev_id` int unsigned NOT NULL,
  `ar_deleted` tinyint unsigned NOT NULL DEFAULT 0,
  `ar_len` int unsigned,
  `ar_page_id` int unsigned,
  `ar_parent_id` int unsigned,
  `ar_sha1` varbinary(32) NOT NULL DEFAULT '',
  PRIMARY KEY (`ar_id`),
  UNIQUE KEY `ar_revid_uniq` (`ar_rev_id`),
  KEY `ar_actor_timestamp` (`ar_actor`, `ar_timestamp`),
  KEY `ar_name_title_timestamp` (`ar_namespace`, `ar_title`, `ar_timestamp`)
);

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

CREATE TABLE `bot_passwords` (
  `bp_user` int unsigned NOT NULL,
  `bp_app_id` varbinary(32) NOT NULL,
  `bp_password` tinyblob NOT NULL,
  `bp_token` binary(32) NOT NULL DEFAULT '',
  `bp_restrictions` blob NOT NULL,
  `bp_grants` blob NOT NULL,
  PRIMARY KEY (`bp_user`, `bp_app_id`)
);

CREATE TABLE `category` (
  `cat_id` int unsigned NOT NULL AUTO_INCREMENT,
  `cat_title` varbinary(255) NOT NULL,
  `cat_pages` int NOT NULL DEFAULT 0,
  `cat_subcats` int NOT NULL DEFAULT 0,
  `cat_files` int NOT NULL DEFAULT 0,
  PRIMARY KEY (`cat_id`),
  UNIQUE KEY `cat_title` (`cat_title`),
  KEY `cat_pages` (`cat_pages`)
);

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

CREATE TABLE `collation` (
  `collation_id` smallint unsigned NOT NULL AUTO_INCREMENT,
  `collation_name` varbinary(64) NOT NULL,
  PRIMARY KEY (`collation_id`),
  UNIQUE KEY `collation_name` (`collation_name`)
);

CREATE TABLE `comment` (
  `comment_id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `comment_hash` int NOT NULL,
  `comment_text` blob NOT NULL,
  `comment_data` blob,
  PRIMARY KEY (`comment_id`),
  KEY `comment_hash` (`comment_hash`)
);

CREATE TABLE `content` (
  `content_id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `content_size` int unsigned NOT NULL,
  `content_sha1` varbinary(32) NOT NULL,
  `content_model` smallint unsigned NOT NULL,
  `content_address` varbinary(255) NOT NULL,
  PRIMARY KEY (`content_id`)
);

CREATE TABLE `content_models` (
  `model_id` int NOT NULL AUTO_INCREMENT,
  `model_name` varbinary(64) NOT NULL,
  PRIMARY KEY (`model_id`),
  UNIQUE KEY `model_name` (`model_name`)
);

CREATE TABLE `existencelinks` (
  `exl_from` int unsigned NOT NULL DEFAULT 0,
  `exl_target_id` bigint unsigned NOT NULL,
  PRIMARY KEY (`exl_from`, `exl_target_id`),
  KEY `exl_target_id` (`exl_target_id`, `exl_from`)
);

CREATE TABLE `externallinks` (
  `el_id` int unsigned NOT NULL AUTO_INCREMENT,
  `el_from` int unsigned NOT NULL DEFAULT 0,
  `el_to_domain_index` varbinary(255) NOT NULL DEFAULT '',
  `el_to_path` blob,
  PRIMARY KEY (`el_id`),
  KEY `el_from` (`el_from`),
  KEY `el_to_domain_index_to_path` (`el_to_domain_index`, `el_to_path`(60))
);

CREATE TABLE `file` (
  `file_id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `file_name` varbinary(255) NOT NULL,
  `file_latest` bigint unsigned NOT NULL,
  `file_type` smallint unsigned NOT NULL,
  `file_deleted` smallint unsigned NOT NULL,
  PRIMARY KEY (`file_id`),
  UNIQUE KEY `file_name` (`file_name`),
  KEY `file_latest` (`file_latest`)
);

CREATE TABLE `filearchive` (
  `fa_id` int unsigned NOT NULL AUTO_INCREMENT,
  `fa_name` varbinary(255) NOT NULL DEFAULT '',
  `fa_archive_name` varbinary(255) DEFAULT '',
  `fa_storage_group` varbinary(16),
  `fa_storage_key` varbinary(64) DEFAULT '',
  `fa_deleted_user` int,
  `fa_deleted_timestamp` binary(14),
  `fa_deleted_reason_id` bigint unsigned NOT NULL,
  `fa_size` bigint unsigned DEFAULT 0,
  `fa_width` int DEFAULT 0,
  `fa_height` int DEFAULT 0,
  `fa_metadata` mediumblob,
  `fa_bits` int DEFAULT 0,
  `fa_media_type` enum('UNKNOWN','BITMAP','DRAWING','AUDIO','VIDEO','MULTIMEDIA','OFFICE','TEXT','EXECUTABLE','ARCHIVE','3D'),
  `fa_major_mime` enum('unknown','application','audio','image','text','video','message','model','multipart','chemical') DEFAULT 'unknown',
  `fa_minor_mime` varbinary(100) DEFAULT 'unknown',
  `fa_description_id` bigint unsigned NOT NULL,
  `fa_actor` bigint unsigned NOT NULL,
  `fa_timestamp` binary(14),
  `fa_deleted` tinyint unsigned NOT NULL DEFAULT 0,
  `fa_sha1` varbinary(32) NOT NULL DEFAULT '',
  PRIMARY KEY (`fa_id`),
  KEY `fa_actor_timestamp` (`fa_actor`, `fa_timestamp`),
  KEY `fa_deleted_timestamp` (`fa_deleted_timestamp`),
  KEY `fa_name` (`fa_name`, `fa_timestamp`),
  KEY `fa_sha1` (`fa_sha1`(10)),
  KEY `fa_storage_group` (`fa_storage_group`, `fa_storage_key`)
);

CREATE TABLE `filerevision` (
  `fr_id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `fr_file` bigint NOT NULL,
  `fr_size` bigint unsigned NOT NULL DEFAULT 0,
  `fr_width` int unsigned NOT NULL DEFAULT 0,
  `fr_height` int unsigned NOT NULL DEFAULT 0,
  `fr_metadata` mediumblob NOT NULL,
  `fr_bits` int unsigned NOT NULL DEFAULT 0,
  `fr_description_id` bigint unsigned NOT NULL,
  `fr_actor` bigint unsigned NOT NULL,
  `fr_timestamp` binary(14) NOT NULL,
  `fr_sha1` varbinary(32) NOT NULL DEFAULT '',
  `fr_archive_name` varbinary(255) NOT NULL DEFAULT '',
  `fr_deleted` smallint unsigned NOT NULL,
  PRIMARY KEY (`fr_id`),
  KEY `fr_actor_timestamp` (`fr_actor`, `fr_timestamp`),
  KEY `fr_file` (`fr_file`),
  KEY `fr_sha1` (`fr_sha1`(10)),
  KEY `fr_size` (`fr_size`),
  KEY `fr_timestamp` (`fr_timestamp`)
);

CREATE TABLE `filetypes` (
  `ft_id` smallint unsigned NOT NULL AUTO_INCREMENT,
  `ft_media_type` varbinary(255) NOT NULL,
  `ft_major_mime` varbinary(255) NOT NULL,
  `ft_minor_mime` varbinary(255) NOT NULL,
  PRIMARY KEY (`ft_id`),
  UNIQUE KEY `ft_media_mime` (`ft_media_type`, `ft_major_mime`, `ft_minor_mime`)
);

CREATE TABLE `image` (
  `img_name` varbinary(255) NOT NULL DEFAULT '',
  `img_size` bigint unsigned NOT NULL DEFAULT 0,
  `img_width` int NOT NULL DEFAULT 0,
  `img_height` int NOT NULL DEFAULT 0,
  `img_metadata` mediumblob NOT NULL,
  `img_bits` int NOT NULL DEFAULT 0,
  `img_media_type` enum('UNKNOWN','BITMAP','DRAWING','AUDIO','VIDEO','MULTIMEDIA','OFFICE','TEXT','EXECUTABLE','ARCHIVE','3D'),
  `img_major_mime` enum('unknown','application','audio','image','text','video','message','model','multipart','chemical') NOT NULL DEFAULT 'unknown',
  `img_minor_mime` varbinary(100) NOT NULL DEFAULT 'unknown',
  `img_description_id` bigint unsigned NOT NULL,
  `img_actor` bigint unsigned NOT NULL,
  `img_timestamp` binary(14) NOT NULL,
  `img_sha1` varbinary(32) NOT NULL DEFAULT '',
  PRIMARY KEY (`img_name`),
  KEY `img_actor_timestamp` (`img_actor`, `img_timestamp`),
  KEY `img_size` (`img_size`),
  KEY `img_timestamp` (`img_timestamp`),
  KEY `img_sha1` (`img_sha1`(10)),
  KEY `img_media_mime` (`img_media_type`, `img_major_mime`, `img_minor_mime`)
);

CREATE TABLE `imagelinks` (
  `il_from` int unsigned NOT NULL DEFAULT 0,
  `il_from_namespace` int NOT NULL DEFAULT 0,
  `il_target_id` bigint unsigned NOT NULL,
  PRIMARY KEY (`il_from`, `il_target_id`),
  KEY `il_target_id` (`il_target_id`, `il_from`),
  KEY `il_backlinks_namespace_target_id` (`il_from_namespace`, `il_target_id`, `il_from`)
);

CREATE TABLE `interwiki` (
  `iw_prefix` varchar(32) NOT NULL,
  `iw_url` blob NOT NULL,
  `iw_api` blob NOT NULL,
  `iw_wikiid` varchar(64) NOT NULL,
  `iw_local` tinyint(1) NOT NULL,
  `iw_trans` tinyint NOT NULL DEFAULT 0,
  PRIMARY KEY (`iw_prefix`)
);

CREATE TABLE `ip_changes` (
  `ipc_rev_id` int unsigned NOT NULL DEFAULT 0,
  `ipc_rev_timestamp` binary(14) NOT NULL,
  `ipc_hex` varbinary(35) NOT NULL DEFAULT '',
  PRIMARY KEY (`ipc_rev_id`),
  KEY `ipc_hex_time` (`ipc_hex`, `ipc_rev_timestamp`),
  KEY `ipc_rev_timestamp` (`ipc_rev_timestamp`)
);

CREATE TABLE `ipblocks_restrictions` (
  `ir_ipb_id` int unsigned NOT NULL,
  `ir_type` tinyint NOT NULL,
  `ir_value` int unsigned NOT NULL,
  PRIMARY KEY (`ir_ipb_id`, `ir_type`, `ir_value`),
  KEY `ir_type_value` (`ir_type`, `ir_value`)
);

CREATE TABLE `iwlinks` (
  `iwl_from` int unsigned NOT NULL DEFAULT 0,
  `iwl_prefix` varbinary(32) NOT NULL DEFAULT '',
  `iwl_title` varbinary(255) NOT NULL DEFAULT '',
  PRIMARY KEY (`iwl_from`, `iwl_prefix`, `iwl_title`),
  KEY `iwl_prefix_title_from` (`iwl_prefix`, `iwl_title`, `iwl_from`)
);

CREATE TABLE `job` (
  `job_id` int unsigned NOT NULL AUTO_INCREMENT,
  `job_cmd` varbinary(60) NOT NULL DEFAULT '',
  `job_namespace` int NOT NULL,
  `job_title` varbinary(255) NOT NULL,
  `job_timestamp` binary(14),
  `job_params` mediumblob NOT NULL,
  `job_random` int unsigned NOT NULL DEFAULT 0,
  `job_attempts` int unsigned NOT NULL DEFAULT 0,
  `job_token` varbinary(32) NOT NULL DEFAULT '',
  `job_token_timestamp` binary(14),
  `job_sha1` varbinary(32) NOT NULL DEFAULT '',
  PRIMARY KEY (`job_id`),
  KEY `job_cmd` (`job_cmd`, `job_namespace`, `job_title`, `job_params`(128)),
  KEY `job_cmd_token` (`job_cmd`, `job_token`, `job_random`),
  KEY `job_cmd_token_id` (`job_cmd`, `job_token`, `job_id`),
  KEY `job_sha1` (`job_sha1`),
  KEY `job_timestamp` (`job_timestamp`)
);

CREATE TABLE `l10n_cache` (
  `lc_lang` varbinary(35) NOT NULL,
  `lc_key` varbinary(255) NOT NULL,
  `lc_value` mediumblob NOT NULL,
  PRIMARY KEY (`lc_lang`, `lc_key`)
);

CREATE TABLE `langlinks` (
  `ll_from` int unsigned NOT NULL DEFAULT 0,
  `ll_lang` varbinary(35) NOT NULL DEFAULT '',
  `ll_title` varbinary(255) NOT NULL DEFAULT '',
  PRIMARY KEY (`ll_from`, `ll_lang`),
  KEY `ll_lang` (`ll_lang`, `ll_title`)
);

CREATE TABLE `linktarget` (
  `lt_id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `lt_namespace` int NOT NULL,
  `lt_title` varbinary(255) NOT NULL,
  PRIMARY KEY (`lt_id`),
  UNIQUE KEY `lt_namespace_title` (`lt_namespace`, `lt_title`)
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
  `log_actor` bigint unsigned NOT NULL,
  `log_namespace` int NOT NULL DEFAULT 0,
  `log_title` varbinary(255) NOT NULL DEFAULT '',
  `log_page` int unsigned,
  `log_comment_id` bigint unsigned NOT NULL,
  `log_params` blob NOT NULL,
  `log_deleted` tinyint unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (`log_id`),
  KEY `log_actor_time` (`log_actor`, `log_timestamp`),
  KEY `log_actor_type_time` (`log_actor`, `log_type`, `log_timestamp`),
  KEY `log_page_id_time` (`log_page`, `log_timestamp`),
  KEY `log_page_time` (`log_namespace`, `log_title`, `log_timestamp`),
  KEY `log_times` (`log_timestamp`),
  KEY `log_type_action` (`log_type`, `log_action`, `log_timestamp`),
  KEY `log_type_time` (`log_type`, `log_timestamp`)
);

CREATE TABLE `objectcache` (
  `keyname` varbinary(255) NOT NULL DEFAULT '',
  `value` mediumblob,
  `exptime` binary(14) NOT NULL,
  `modtoken` varbinary(17) NOT NULL DEFAULT '00000000000000000',
  `flags` int unsigned,
  PRIMARY KEY (`keyname`),
  KEY `exptime` (`exptime`)
);

CREATE TABLE `oldimage` (
  `oi_name` varbinary(255) NOT NULL DEFAULT '',
  `oi_archive_name` varbinary(255) NOT NULL DEFAULT '',
  `oi_size` bigint unsigned NOT NULL DEFAULT 0,
  `oi_width` int NOT NULL DEFAULT 0,
  `oi_height` int NOT NULL DEFAULT 0,
  `oi_bits` int NOT NULL DEFAULT 0,
  `oi_description_id` bigint unsigned NOT NULL,
  `oi_actor` bigint unsigned NOT NULL,
  `oi_timestamp` binary(14) NOT NULL,
  `oi_metadata` mediumblob NOT NULL,
  `oi_media_type` enum('UNKNOWN','BITMAP','DRAWING','AUDIO','VIDEO','MULTIMEDIA','OFFICE','TEXT','EXECUTABLE','ARCHIVE','3D'),
  `oi_major_mime` enum('unknown','application','audio','image','text','video','message','model','multipart','chemical') NOT NULL DEFAULT 'unknown',
  `oi_minor_mime` varbinary(100) NOT NULL DEFAULT 'unknown',
  `oi_deleted` tinyint unsigned NOT NULL DEFAULT 0,
  `oi_sha1` varbinary(32) NOT NULL DEFAULT '',
  KEY `oi_actor_timestamp` (`oi_actor`, `oi_timestamp`),
  KEY `oi_name_archive_name` (`oi_name`, `oi_archive_name`(14)),
  KEY `oi_name_timestamp` (`oi_name`, `oi_timestamp`),
  KEY `oi_sha1` (`oi_sha1`(10)),
  KEY `oi_timestamp` (`oi_timestamp`)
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

CREATE TABLE `page_props` (
  `pp_page` int unsigned NOT NULL,
  `pp_propname` varbinary(60) NOT NULL,
  `pp_value` blob NOT NULL,
  `pp_sortkey` float,
  PRIMARY KEY (`pp_page`, `pp_propname`),
  UNIQUE KEY `pp_propname_page` (`pp_propname`, `pp_page`),
  UNIQUE KEY `pp_propname_sortkey_page` (`pp_propname`, `pp_sortkey`, `pp_page`)
);

CREATE TABLE `page_restrictions` (
  `pr_id` int unsigned NOT NULL AUTO_INCREMENT,
  `pr_page` int unsigned NOT NULL,
  `pr_type` varbinary(60) NOT NULL,
  `pr_level` varbinary(60) NOT NULL,
  `pr_cascade` tinyint NOT NULL,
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
  `pl_target_id` bigint unsigned NOT NULL,
  PRIMARY KEY (`pl_from`, `pl_target_id`),
  KEY `pl_target_id` (`pl_target_id`, `pl_from`),
  KEY `pl_backlinks_namespace_target_id` (`pl_from_namespace`, `pl_target_id`, `pl_from`)
);

CREATE TABLE `protected_titles` (
  `pt_namespace` int NOT NULL,
  `pt_title` varbinary(255) NOT NULL,
  `pt_user` int unsigned NOT NULL,
  `pt_reason_id` bigint unsigned NOT NULL,
  `pt_timestamp` binary(14) NOT NULL,
  `pt_expiry` varbinary(14) NOT NULL,
  `pt_create_perm` varbinary(60) NOT NULL,
  PRIMARY KEY (`pt_namespace`, `pt_title`),
  KEY `pt_timestamp` (`pt_timestamp`)
);

CREATE TABLE `querycache` (
  `qc_type` varbinary(32) NOT NULL,
  `qc_value` int unsigned NOT NULL DEFAULT 0,
  `qc_namespace` int NOT NULL DEFAULT 0,
  `qc_title` varbinary(255) NOT NULL DEFAULT '',
  KEY `qc_type` (`qc_type`, `qc_value`)
);

CREATE TABLE `querycache_info` (
  `qci_type` varbinary(32) NOT NULL DEFAULT '',
  `qci_timestamp` binary(14) NOT NULL DEFAULT '19700101000000',
  PRIMARY KEY (`qci_type`)
);

CREATE TABLE `querycachetwo` (
  `qcc_type` varbinary(32) NOT NULL,
  `qcc_value` int unsigned NOT NULL DEFAULT 0,
  `qcc_namespace` int NOT NULL DEFAULT 0,
  `qcc_title` varbinary(255) NOT NULL DEFAULT '',
  `qcc_namespacetwo` int NOT NULL DEFAULT 0,
  `qcc_titletwo` varbinary(255) NOT NULL DEFAULT '',
  KEY `qcc_title` (`qcc_type`, `qcc_namespace`, `qcc_title`),
  KEY `qcc_titletwo` (`qcc_type`, `qcc_namespacetwo`, `qcc_titletwo`),
  KEY `qcc_type` (`qcc_type`, `qcc_value`)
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

CREATE TABLE `redirect` (
  `rd_from` int unsigned NOT NULL DEFAULT 0,
  `rd_namespace` int NOT NULL DEFAULT 0,
  `rd_title` varbinary(255) NOT NULL DEFAULT '',
  `rd_interwiki` varchar(32),
  `rd_fragment` varbinary(255),
  PRIMARY KEY (`rd_from`),
  KEY `rd_ns_title` (`rd_namespace`, `rd_title`, `rd_from`)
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

CREATE TABLE `site_identifiers` (
  `si_type` varbinary(32) NOT NULL,
  `si_key` varbinary(32) NOT NULL,
  `si_site` int unsigned NOT NULL,
  PRIMARY KEY (`si_type`, `si_key`),
  KEY `si_key` (`si_key`),
  KEY `si_site` (`si_site`)
);

CREATE TABLE `site_stats` (
  `ss_row_id` int unsigned NOT NULL,
  `ss_total_edits` bigint unsigned,
  `ss_good_articles` bigint unsigned,
  `ss_total_pages` bigint unsigned,
  `ss_users` bigint unsigned,
  `ss_active_users` bigint unsigned,
  `ss_images` bigint unsigned,
  PRIMARY KEY (`ss_row_id`)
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

CREATE TABLE `slot_roles` (
  `role_id` int NOT NULL AUTO_INCREMENT,
  `role_name` varbinary(64) NOT NULL,
  PRIMARY KEY (`role_id`),
  UNIQUE KEY `role_name` (`role_name`)
);

CREATE TABLE `slots` (
  `slot_revision_id` bigint unsigned NOT NULL,
  `slot_role_id` smallint unsigned NOT NULL,
  `slot_content_id` bigint unsigned NOT NULL,
  `slot_origin` bigint unsigned NOT NULL,
  PRIMARY KEY (`slot_revision_id`, `slot_role_id`),
  KEY `slot_revision_origin_role` (`slot_revision_id`, `slot_origin`, `slot_role_id`)
);

CREATE TABLE `templatelinks` (
  `tl_from` int unsigned NOT NULL DEFAULT 0,
  `tl_from_namespace` int NOT NULL DEFAULT 0,
  `tl_target_id` bigint unsigned NOT NULL,
  PRIMARY KEY (`tl_from`, `tl_target_id`),
  KEY `tl_target_id` (`tl_target_id`, `tl_from`),
  KEY `tl_backlinks_namespace_target_id` (`tl_from_namespace`, `tl_target_id`, `tl_from`)
);

CREATE TABLE `text` (
  `old_id` int unsigned NOT NULL AUTO_INCREMENT,
  `old_text` mediumblob NOT NULL,
  `old_flags` tinyblob NOT NULL,
  PRIMARY KEY (`old_id`)
);

CREATE TABLE `updatelog` (
  `ul_key` varbinary(255) NOT NULL,
  `ul_value` blob,
  PRIMARY KEY (`ul_key`)
);

CREATE TABLE `uploadstash` (
  `us_id` int unsigned NOT NULL AUTO_INCREMENT,
  `us_user` int unsigned NOT NULL,
  `us_key` varbinary(255) NOT NULL,
  `us_orig_path` varbinary(255) NOT NULL,
  `us_path` varbinary(255) NOT NULL,
  `us_source_type` varbinary(50),
  `us_timestamp` binary(14) NOT NULL,
  `us_status` varbinary(50) NOT NULL,
  `us_chunk_inx` int unsigned,
  `us_props` blob,
  `us_size` bigint unsigned NOT NULL,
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
  `user_is_temp` tinyint(1) NOT NULL DEFAULT 0,
  PRIMARY KEY (`user_id`),
  UNIQUE KEY `user_name` (`user_name`),
  KEY `user_email` (`user_email`(50)),
  KEY `user_email_token` (`user_email_token`)
);

CREATE TABLE `user_autocreate_serial` (
  `uas_shard` int unsigned NOT NULL,
  `uas_year` smallint unsigned NOT NULL,
  `uas_value` int unsigned NOT NULL,
  PRIMARY KEY (`uas_shard`, `uas_year`)
);

CREATE TABLE `user_former_groups` (
  `ufg_user` int unsigned NOT NULL DEFAULT 0,
  `ufg_group` varbinary(255) NOT NULL DEFAULT '',
  PRIMARY KEY (`ufg_user`, `ufg_group`)
);

CREATE TABLE `user_groups` (
  `ug_user` int unsigned NOT NULL DEFAULT 0,
  `ug_group` varbinary(255) NOT NULL DEFAULT '',
  `ug_expiry` varbinary(14),
  PRIMARY KEY (`ug_user`, `ug_group`),
  KEY `ug_group` (`ug_group`),
  KEY `ug_expiry` (`ug_expiry`)
);

CREATE TABLE `user_newtalk` (
  `user_id` int unsigned NOT NULL DEFAULT 0,
  `user_ip` varbinary(40) NOT NULL DEFAULT '',
  `user_last_timestamp` binary(14),
  KEY `un_user_id` (`user_id`),
  KEY `un_user_ip` (`user_ip`)
);

CREATE TABLE `user_properties` (
  `up_user` int unsigned NOT NULL,
  `up_property` varbinary(255) NOT NULL,
  `up_value` blob,
  PRIMARY KEY (`up_user`, `up_property`),
  KEY `up_property` (`up_property`)
);

CREATE TABLE `watchlist` (
  `wl_id` int unsigned NOT NULL AUTO_INCREMENT,
  `wl_user` int unsigned NOT NULL,
  `wl_namespace` int NOT NULL DEFAULT 0,
  `wl_title` varbinary(255) NOT NULL DEFAULT '',
  `wl_notificationtimestamp` binary(14),
  PRIMARY KEY (`wl_id`),
  UNIQUE KEY `wl_user` (`wl_user`, `wl_namespace`, `wl_title`),
  KEY `wl_namespace_title` (`wl_namespace`, `wl_title`),
  KEY `wl_user_notificationtimestamp` (`wl_user`, `wl_notificationtimestamp`)
);

CREATE TABLE `watchlist_expiry` (
  `we_item` int unsigned NOT NULL,
  `we_expiry` binary(14) NOT NULL,
  PRIMARY KEY (`we_item`),
  KEY `we_expiry` (`we_expiry`)
);

CREATE TABLE `babel` (
  `babel_user` int unsigned NOT NULL,
  `babel_lang` varbinary(35) NOT NULL,
  `babel_level` varbinary(2) NOT NULL,
  PRIMARY KEY (`babel_user`, `babel_lang`),
  KEY `babel_lang_level` (`babel_lang`, `babel_level`)
);

CREATE TABLE `flaggedpage_config` (
  `fpc_page_id` int unsigned NOT NULL,
  `fpc_override` tinyint(1) NOT NULL,
  `fpc_level` varbinary(60),
  `fpc_expiry` varbinary(14) NOT NULL,
  PRIMARY KEY (`fpc_page_id`),
  KEY `fpc_expiry` (`fpc_expiry`)
);

CREATE TABLE `flaggedpages` (
  `fp_page_id` int unsigned NOT NULL,
  `fp_reviewed` tinyint(1) NOT NULL DEFAULT 0,
  `fp_pending_since` binary(14),
  `fp_stable` int unsigned NOT NULL,
  `fp_quality` tinyint(1),
  PRIMARY KEY (`fp_page_id`),
  KEY `fp_reviewed_page` (`fp_reviewed`, `fp_page_id`),
  KEY `fp_quality_page` (`fp_quality`, `fp_page_id`),
  KEY `fp_pending_since` (`fp_pending_since`)
);

CREATE TABLE `flaggedrevs` (
  `fr_rev_id` int unsigned NOT NULL,
  `fr_rev_timestamp` binary(14) NOT NULL,
  `fr_page_id` int unsigned NOT NULL,
  `fr_user` int unsigned NOT NULL,
  `fr_timestamp` binary(14) NOT NULL,
  `fr_quality` tinyint(1) NOT NULL DEFAULT 0,
  `fr_tags` mediumblob NOT NULL,
  `fr_flags` tinyblob NOT NULL,
  PRIMARY KEY (`fr_rev_id`),
  KEY `fr_page_rev` (`fr_page_id`, `fr_rev_id`),
  KEY `fr_page_time` (`fr_page_id`, `fr_rev_timestamp`),
  KEY `fr_page_qal_rev` (`fr_page_id`, `fr_quality`, `fr_rev_id`),
  KEY `fr_page_qal_time` (`fr_page_id`, `fr_quality`, `fr_rev_timestamp`),
  KEY `fr_user` (`fr_user`)
);

CREATE TABLE `flaggedrevs_promote` (
  `frp_user_id` int unsigned NOT NULL,
  `frp_user_params` mediumblob NOT NULL,
  PRIMARY KEY (`frp_user_id`)
);

CREATE TABLE `flaggedrevs_statistics` (
  `frs_timestamp` binary(14) NOT NULL,
  `frs_stat_key` varchar(255) NOT NULL,
  `frs_stat_val` bigint NOT NULL,
  PRIMARY KEY (`frs_stat_key`, `frs_timestamp`),
  KEY `frs_timestamp` (`frs_timestamp`)
);

CREATE TABLE `geo_tags` (
  `gt_id` int unsigned NOT NULL AUTO_INCREMENT,
  `gt_page_id` int unsigned NOT NULL,
  `gt_globe` varchar(32) NOT NULL,
  `gt_primary` tinyint(1) NOT NULL,
  `gt_lat_int` smallint,
  `gt_lon_int` smallint,
  `gt_lat` numeric(11,8) NOT NULL,
  `gt_lon` numeric(11,8) NOT NULL,
  `gt_dim` int,
  `gt_type` varchar(32),
  `gt_name` varbinary(255),
  `gt_country` char(2),
  `gt_region` varchar(3),
  PRIMARY KEY (`gt_id`),
  KEY `gt_page_primary` (`gt_page_id`, `gt_primary`),
  KEY `gt_page_id_id` (`gt_page_id`),
  KEY `gt_spatial` (`gt_lat_int`, `gt_lon_int`, `gt_lon`, `gt_primary`)
);

CREATE TABLE `globalimagelinks` (
  `gil_wiki` varchar(32) NOT NULL,
  `gil_page` int unsigned NOT NULL,
  `gil_to` varchar(255) NOT NULL,
  `gil_page_namespace_id` int NOT NULL,
  `gil_page_namespace` varchar(255),
  `gil_page_title` varchar(255),
  PRIMARY KEY (`gil_to`, `gil_wiki`, `gil_page`),
  KEY `globalimagelinks_wiki` (`gil_wiki`, `gil_page`),
  KEY `globalimagelinks_wiki_nsid_title` (`gil_wiki`, `gil_page_namespace_id`, `gil_page_title`)
);

CREATE TABLE `wb_changes_subscription` (
  `cs_row_id` bigint NOT NULL AUTO_INCREMENT,
  `cs_entity_id` varbinary(255) NOT NULL,
  `cs_subscriber_id` varbinary(255) NOT NULL,
  PRIMARY KEY (`cs_row_id`),
  UNIQUE KEY `cs_entity_id` (`cs_entity_id`, `cs_subscriber_id`),
  KEY `cs_subscriber_id` (`cs_subscriber_id`)
);

CREATE TABLE `wb_items_per_site` (
  `ips_row_id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `ips_item_id` int unsigned NOT NULL,
  `ips_site_id` varbinary(32) NOT NULL,
  `ips_site_page` varchar(310) NOT NULL,
  PRIMARY KEY (`ips_row_id`),
  UNIQUE KEY `wb_ips_item_site_page` (`ips_site_id`, `ips_site_page`),
  KEY `wb_ips_item_id` (`ips_item_id`)
);

CREATE TABLE `wb_property_info` (
  `pi_property_id` int unsigned NOT NULL,
  `pi_type` varbinary(32) NOT NULL,
  `pi_info` blob NOT NULL,
  PRIMARY KEY (`pi_property_id`),
  KEY `pi_type` (`pi_type`)
);

CREATE TABLE `wbc_entity_usage` (
  `eu_row_id` bigint NOT NULL AUTO_INCREMENT,
  `eu_entity_id` varbinary(255) NOT NULL,
  `eu_aspect` varbinary(37) NOT NULL,
  `eu_page_id` int NOT NULL,
  PRIMARY KEY (`eu_row_id`),
  UNIQUE KEY `eu_entity_id` (`eu_entity_id`, `eu_aspect`, `eu_page_id`),
  KEY `eu_page_id` (`eu_page_id`, `eu_entity_id`)
);

CREATE TABLE `wbs_propertypairs` (
  `row_id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `pid1` int unsigned NOT NULL,
  `qid1` int unsigned,
  `pid2` int unsigned NOT NULL,
  `count` int unsigned NOT NULL,
  `probability` float NOT NULL,
  `context` varbinary(32) NOT NULL,
  PRIMARY KEY (`row_id`),
  KEY `propertypairs_pid1_pid2_qid1_context` (`pid1`, `qid1`, `pid2`, `context`)
);

CREATE TABLE `wbt_item_terms` (
  `wbit_id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `wbit_item_id` int unsigned NOT NULL,
  `wbit_term_in_lang_id` int unsigned NOT NULL,
  PRIMARY KEY (`wbit_id`),
  KEY `wbt_item_terms_item_id` (`wbit_item_id`),
  UNIQUE KEY `wbt_item_terms_term_in_lang_id_item_id` (`wbit_term_in_lang_id`, `wbit_item_id`)
);

CREATE TABLE `wbt_property_terms` (
  `wbpt_id` int unsigned NOT NULL AUTO_INCREMENT,
  `wbpt_property_id` int unsigned NOT NULL,
  `wbpt_term_in_lang_id` int unsigned NOT NULL,
  PRIMARY KEY (`wbpt_id`),
  KEY `wbt_property_terms_property_id` (`wbpt_property_id`),
  UNIQUE KEY `wbt_property_terms_term_in_lang_id_property_id` (`wbpt_term_in_lang_id`, `wbpt_property_id`)
);

CREATE TABLE `wbt_term_in_lang` (
  `wbtl_id` int unsigned NOT NULL AUTO_INCREMENT,
  `wbtl_type_id` int unsigned NOT NULL,
  `wbtl_text_in_lang_id` int unsigned NOT NULL,
  PRIMARY KEY (`wbtl_id`),
  KEY `wbt_term_in_lang_type_id_text_in` (`wbtl_type_id`),
  UNIQUE KEY `wbt_term_in_lang_text_in_lang_id_lang_id` (`wbtl_text_in_lang_id`, `wbtl_type_id`)
);

CREATE TABLE `wbt_text` (
  `wbx_id` int unsigned NOT NULL AUTO_INCREMENT,
  `wbx_text` varbinary(255) NOT NULL,
  PRIMARY KEY (`wbx_id`),
  UNIQUE KEY `wbt_text_text` (`wbx_text`)
);

CREATE TABLE `wbt_text_in_lang` (
  `wbxl_id` int unsigned NOT NULL AUTO_INCREMENT,
  `wbxl_language` varbinary(20) NOT NULL,
  `wbxl_text_id` int unsigned NOT NULL,
  PRIMARY KEY (`wbxl_id`),
  KEY `wbt_text_in_lang_language` (`wbxl_language`),
  UNIQUE KEY `wbt_text_in_lang_text_id_text_id` (`wbxl_text_id`, `wbxl_language`)
);

CREATE TABLE `wbt_type` (
  `wby_id` int unsigned NOT NULL AUTO_INCREMENT,
  `wby_name` varbinary(45) NOT NULL,
  PRIMARY KEY (`wby_id`),
  UNIQUE KEY `wbt_type_name` (`wby_name`)
);
