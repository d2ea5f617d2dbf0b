-- MediaWiki 1.25: all core tables, then the extensions' tables that Wikimedia dumps.

CREATE TABLE `archive` (
  `ar_id` int unsigned NOT NULL AUTO_INCREMENT,
  `ar_namespace` int NOT NULL DEFAULT 0,
  `ar_title` varbinary(255) NOT NULL DEFAULT '',
  `ar_text` mediumblob NOT NULL,
  `ar_comment` varbinary(767) NOT NULL,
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

CREATE TABLE `category` (
  `cat_id` int unsigned NOT NULL AUTO_INCREMENT,
  `cat_title` varchar(255) binary NOT NULL,
  `cat_pages` int NOT NULL DEFAULT 0,
  `cat_subcats` int NOT NULL DEFAULT 0,
  `cat_files` int NOT NULL DEFAULT 0,
  PRIMARY KEY (`cat_id`),
  UNIQUE KEY `cat_title` (`cat_title`),
  KEY `cat_pages` (`cat_pages`)
);

CREATE TABLE `categorylinks` (
  `cl_from` int unsigned NOT NULL DEFAULT 0,
  `cl_to` varchar(255) binary NOT NULL DEFAULT '',
  `cl_sortkey` varbinary(230) NOT NULL DEFAULT '',
  `cl_sortkey_prefix` varchar(255) binary NOT NULL DEFAULT '',
  `cl_timestamp` timestamp NOT NULL,
  `cl_collation` varbinary(32) NOT NULL DEFAULT '',
  `cl_type` enum('page','subcat','file') NOT NULL DEFAULT 'page',
  UNIQUE KEY `cl_from` (`cl_from`, `cl_to`),
  KEY `cl_sortkey` (`cl_to`, `cl_type`, `cl_sortkey`, `cl_from`),
  KEY `cl_timestamp` (`cl_to`, `cl_timestamp`),
  KEY `cl_collation` (`cl_collation`)
);

CREATE TABLE `change_tag` (
  `ct_rc_id` int,
  `ct_log_id` int,
  `ct_rev_id` int,
  `ct_tag` varchar(255) NOT NULL,
  `ct_params` blob,
  UNIQUE KEY `change_tag_rc_tag` (`ct_rc_id`, `ct_tag`),
  UNIQUE KEY `change_tag_log_tag` (`ct_log_id`, `ct_tag`),
  UNIQUE KEY `change_tag_rev_tag` (`ct_rev_id`, `ct_tag`),
  KEY `change_tag_tag_id` (`ct_tag`, `ct_rc_id`, `ct_rev_id`, `ct_log_id`)
);

CREATE TABLE `externallinks` (
  `el_id` int unsigned NOT NULL AUTO_INCREMENT,
  `el_from` int unsigned NOT NULL DEFAULT 0,
  `el_to` blob NOT NULL,
  `el_index` blob NOT NULL,
  PRIMARY KEY (`el_id`),
  KEY `el_from` (`el_from`, `el_to`(40)),
  KEY `el_to` (`el_to`(60), `el_from`),
  KEY `el_index` (`el_index`(60))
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
  `fa_size` int unsigned DEFAULT 0,
  `fa_width` int DEFAULT 0,
  `fa_height` int DEFAULT 0,
  `fa_metadata` mediumblob,
  `fa_bits` int DEFAULT 0,
  `fa_media_type` enum('UNKNOWN','BITMAP','DRAWING','AUDIO','VIDEO','MULTIMEDIA','OFFICE','TEXT','EXECUTABLE','ARCHIVE'),
  `fa_major_mime` enum('unknown','application','audio','image','text','video','message','model','multipart','chemical') DEFAULT 'unknown',
  `fa_minor_mime` varbinary(100) DEFAULT 'unknown',
  `fa_description` varbinary(767),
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
  `img_media_type` enum('UNKNOWN','BITMAP','DRAWING','AUDIO','VIDEO','MULTIMEDIA','OFFICE','TEXT','EXECUTABLE','ARCHIVE'),
  `img_major_mime` enum('unknown','application','audio','image','text','video','message','model','multipart','chemical') NOT NULL DEFAULT 'unknown',
  `img_minor_mime` varbinary(100) NOT NULL DEFAULT 'unknown',
  `img_description` varbinary(767) NOT NULL,
  `img_user` int unsigned NOT NULL DEFAULT 0,
  `img_user_text` varchar(255) binary NOT NULL,
  `img_timestamp` varbinary(14) NOT NULL DEFAULT '',
  `img_sha1` varbinary(32) NOT NULL DEFAULT '',
  PRIMARY KEY (`img_name`),
  KEY `img_usertext_timestamp` (`img_user_text`, `img_timestamp`),
  KEY `img_size` (`img_size`),
  KEY `img_timestamp` (`img_timestamp`),
  KEY `img_sha1` (`img_sha1`(10)),
  KEY `img_media_mime` (`img_media_type`, `img_major_mime`, `img_minor_mime`)
);

CREATE TABLE `imagelinks` (
  `il_from` int unsigned NOT NULL DEFAULT 0,
  `il_from_namespace` int NOT NULL DEFAULT 0,
  `il_to` varchar(255) binary NOT NULL DEFAULT '',
  UNIQUE KEY `il_from` (`il_from`, `il_to`),
  KEY `il_to` (`il_to`, `il_from`),
  KEY `il_backlinks_namespace` (`il_to`, `il_from_namespace`, `il_from`)
);

CREATE TABLE `interwiki` (
  `iw_prefix` varchar(32) NOT NULL,
  `iw_url` blob NOT NULL,
  `iw_api` blob NOT NULL,
  `iw_wikiid` varchar(64) NOT NULL,
  `iw_local` bool NOT NULL,
  `iw_trans` tinyint NOT NULL DEFAULT 0,
  UNIQUE KEY `iw_prefix` (`iw_prefix`)
);

CREATE TABLE `ipblocks` (
  `ipb_id` int NOT NULL AUTO_INCREMENT,
  `ipb_address` tinyblob NOT NULL,
  `ipb_user` int unsigned NOT NULL DEFAULT 0,
  `ipb_by` int unsigned NOT NULL DEFAULT 0,
  `ipb_by_text` varbinary(255) NOT NULL DEFAULT '',
  `ipb_reason` varbinary(767) NOT NULL,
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
  UNIQUE KEY `iwl_from` (`iwl_from`, `iwl_prefix`, `iwl_title`),
  KEY `iwl_prefix_title_from` (`iwl_prefix`, `iwl_title`, `iwl_from`),
  KEY `iwl_prefix_from_title` (`iwl_prefix`, `iwl_from`, `iwl_title`)
);

CREATE TABLE `job` (
  `job_id` int unsigned NOT NULL AUTO_INCREMENT,
  `job_cmd` varbinary(60) NOT NULL DEFAULT '',
  `job_namespace` int NOT NULL,
  `job_title` varbinary(255) NOT NULL,
  `job_timestamp` varbinary(14),
  `job_params` blob NOT NULL,
  `job_random` int unsigned NOT NULL DEFAULT 0,
  `job_attempts` int unsigned NOT NULL DEFAULT 0,
  `job_token` varbinary(32) NOT NULL DEFAULT '',
  `job_token_timestamp` varbinary(14),
  `job_sha1` varbinary(32) NOT NULL DEFAULT '',
  PRIMARY KEY (`job_id`),
  KEY `job_cmd` (`job_cmd`, `job_namespace`, `job_title`, `job_params`(128)),
  KEY `job_cmd_token` (`job_cmd`, `job_token`, `job_random`),
  KEY `job_cmd_token_id` (`job_cmd`, `job_token`, `job_id`),
  KEY `job_sha1` (`job_sha1`),
  KEY `job_timestamp` (`job_timestamp`)
);

CREATE TABLE `l10n_cache` (
  `lc_lang` varbinary(32) NOT NULL,
  `lc_key` varbinary(255) NOT NULL,
  `lc_value` mediumblob NOT NULL,
  KEY `lc_lang_key` (`lc_lang`, `lc_key`)
);

CREATE TABLE `langlinks` (
  `ll_from` int unsigned NOT NULL DEFAULT 0,
  `ll_lang` varbinary(20) NOT NULL DEFAULT '',
  `ll_title` varchar(255) binary NOT NULL DEFAULT '',
  UNIQUE KEY `ll_from` (`ll_from`, `ll_lang`),
  KEY `ll_lang` (`ll_lang`, `ll_title`)
);

CREATE TABLE `log_search` (
  `ls_field` varbinary(32) NOT NULL,
  `ls_value` varbinary(255) NOT NULL,
  `ls_log_id` int unsigned NOT NULL DEFAULT 0,
  UNIQUE KEY `ls_field_val` (`ls_field`, `ls_value`, `ls_log_id`),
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
  UNIQUE KEY `md_module_skin` (`md_module`, `md_skin`)
);

CREATE TABLE `msg_resource` (
  `mr_resource` varbinary(255) NOT NULL,
  `mr_lang` varbinary(32) NOT NULL,
  `mr_blob` mediumblob NOT NULL,
  `mr_timestamp` binary(14) NOT NULL,
  UNIQUE KEY `mr_resource_lang` (`mr_resource`, `mr_lang`)
);

CREATE TABLE `msg_resource_links` (
  `mrl_resource` varbinary(255) NOT NULL,
  `mrl_message` varbinary(255) NOT NULL,
  UNIQUE KEY `mrl_message_resource` (`mrl_message`, `mrl_resource`)
);

CREATE TABLE `objectcache` (
  `keyname` varbinary(255) NOT NULL DEFAULT '',
  `value` mediumblob,
  `exptime` datetime,
  PRIMARY KEY (`keyname`),
  KEY `exptime` (`exptime`)
);

CREATE TABLE `oldimage` (
  `oi_name` varbinary(255) NOT NULL DEFAULT '',
  `oi_archive_name` varbinary(255) NOT NULL DEFAULT '',
  `oi_size` int unsigned NOT NULL DEFAULT 0,
  `oi_width` int NOT NULL DEFAULT 0,
  `oi_height` int NOT NULL DEFAULT 0,
  `oi_bits` int NOT NULL DEFAULT 0,
  `oi_description` varbinary(767) NOT NULL,
  `oi_user` int unsigned NOT NULL DEFAULT 0,
  `oi_user_text` varbinary(255) NOT NULL,
  `oi_timestamp` binary(14) NOT NULL DEFAULT '',
  `oi_metadata` mediumblob NOT NULL,
  `oi_media_type` enum('UNKNOWN','BITMAP','DRAWING','AUDIO','VIDEO','MULTIMEDIA','OFFICE','TEXT','EXECUTABLE','ARCHIVE'),
  `oi_major_mime` enum('unknown','application','audio','image','text','video','message','model','multipart','chemical') NOT NULL DEFAULT 'unknown',
  `oi_minor_mime` varbinary(100) NOT NULL DEFAULT 'unknown',
  `oi_deleted` tinyint unsigned NOT NULL DEFAULT 0,
  `oi_sha1` varbinary(32) NOT NULL DEFAULT '',
  KEY `oi_name_archive_name` (`oi_name`, `oi_archive_name`(14)),
  KEY `oi_name_timestamp` (`oi_name`, `oi_timestamp`),
  KEY `oi_sha1` (`oi_sha1`(10)),
  KEY `oi_usertext_timestamp` (`oi_user_text`, `oi_timestamp`)
);

CREATE TABLE `page` (
  `page_id` int unsigned NOT NULL AUTO_INCREMENT,
  `page_namespace` int NOT NULL,
  `page_title` varchar(255) binary NOT NULL,
  `page_restrictions` tinyblob NOT NULL,
  `page_is_redirect` tinyint unsigned NOT NULL DEFAULT 0,
  `page_is_new` tinyint unsigned NOT NULL DEFAULT 0,
  `page_random` real unsigned NOT NULL,
  `page_touched` binary(14) NOT NULL DEFAULT '',
  `page_links_updated` varbinary(14),
  `page_latest` int unsigned NOT NULL,
  `page_len` int unsigned NOT NULL,
  `page_content_model` varbinary(32),
  `page_lang` varbinary(35),
  PRIMARY KEY (`page_id`),
  UNIQUE KEY `name_title` (`page_namespace`, `page_title`),
  KEY `page_random` (`page_random`),
  KEY `page_len` (`page_len`),
  KEY `page_redirect_namespace_len` (`page_is_redirect`, `page_namespace`, `page_len`)
);

CREATE TABLE `page_props` (
  `pp_page` int NOT NULL,
  `pp_propname` varbinary(60) NOT NULL,
  `pp_value` blob NOT NULL,
  `pp_sortkey` float,
  UNIQUE KEY `pp_page_propname` (`pp_page`, `pp_propname`),
  UNIQUE KEY `pp_propname_page` (`pp_propname`, `pp_page`),
  UNIQUE KEY `pp_propname_sortkey_page` (`pp_propname`, `pp_sortkey`, `pp_page`)
);

CREATE TABLE `page_restrictions` (
  `pr_id` int unsigned NOT NULL AUTO_INCREMENT,
  `pr_page` int NOT NULL,
  `pr_type` varbinary(60) NOT NULL,
  `pr_level` varbinary(60) NOT NULL,
  `pr_cascade` tinyint NOT NULL,
  `pr_user` int,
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
  UNIQUE KEY `pl_from` (`pl_from`, `pl_namespace`, `pl_title`),
  KEY `pl_namespace` (`pl_namespace`, `pl_title`, `pl_from`),
  KEY `pl_backlinks_namespace` (`pl_namespace`, `pl_title`, `pl_from_namespace`, `pl_from`)
);

CREATE TABLE `protected_titles` (
  `pt_namespace` int NOT NULL,
  `pt_title` varchar(255) binary NOT NULL,
  `pt_user` int unsigned NOT NULL,
  `pt_reason` varbinary(767),
  `pt_timestamp` binary(14) NOT NULL,
  `pt_expiry` varbinary(14) NOT NULL DEFAULT '',
  `pt_create_perm` varbinary(60) NOT NULL,
  UNIQUE KEY `pt_namespace_title` (`pt_namespace`, `pt_title`),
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
  UNIQUE KEY `qci_type` (`qci_type`)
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
  `rc_id` int NOT NULL AUTO_INCREMENT,
  `rc_timestamp` varbinary(14) NOT NULL DEFAULT '',
  `rc_user` int unsigned NOT NULL DEFAULT 0,
  `rc_user_text` varbinary(255) NOT NULL,
  `rc_namespace` int NOT NULL DEFAULT 0,
  `rc_title` varbinary(255) NOT NULL DEFAULT '',
  `rc_comment` varbinary(767) NOT NULL DEFAULT '',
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
  KEY `rc_ns_usertext` (`rc_namespace`, `rc_user_text`),
  KEY `rc_timestamp` (`rc_timestamp`),
  KEY `rc_user_text` (`rc_user_text`, `rc_timestamp`)
);

CREATE TABLE `redirect` (
  `rd_from` int unsigned NOT NULL DEFAULT 0,
  `rd_namespace` int NOT NULL DEFAULT 0,
  `rd_title` varchar(255) binary NOT NULL DEFAULT '',
  `rd_interwiki` varchar(32),
  `rd_fragment` varchar(255) binary,
  PRIMARY KEY (`rd_from`),
  KEY `rd_ns_title` (`rd_namespace`, `rd_title`, `rd_from`)
);

CREATE TABLE `revision` (
  `rev_id` int unsigned NOT NULL AUTO_INCREMENT,
  `rev_page` int unsigned NOT NULL,
  `rev_text_id` int unsigned NOT NULL,
  `rev_comment` varbinary(767) NOT NULL,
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
  UNIQUE KEY `rev_page_id` (`rev_page`, `rev_id`),
  KEY `page_timestamp` (`rev_page`, `rev_timestamp`),
  KEY `page_user_timestamp` (`rev_page`, `rev_user`, `rev_timestamp`),
  KEY `rev_timestamp` (`rev_timestamp`),
  KEY `usertext_timestamp` (`rev_user_text`, `rev_timestamp`),
  KEY `user_timestamp` (`rev_user`, `rev_timestamp`)
);

CREATE TABLE `searchindex` (
  `si_page` int unsigned NOT NULL,
  `si_title` varchar(255) NOT NULL DEFAULT '',
  `si_text` mediumtext NOT NULL,
  UNIQUE KEY `si_page` (`si_page`),
  FULLTEXT KEY `si_text` (`si_text`),
  FULLTEXT KEY `si_title` (`si_title`)
);

CREATE TABLE `site_identifiers` (
  `si_site` int unsigned NOT NULL,
  `si_type` varbinary(32) NOT NULL,
  `si_key` varbinary(32) NOT NULL,
  UNIQUE KEY `site_ids_type` (`si_type`, `si_key`),
  KEY `site_ids_key` (`si_key`),
  KEY `site_ids_site` (`si_site`)
);

CREATE TABLE `site_stats` (
  `ss_row_id` int unsigned NOT NULL,
  `ss_total_edits` bigint unsigned DEFAULT 0,
  `ss_good_articles` bigint unsigned DEFAULT 0,
  `ss_total_pages` bigint DEFAULT -1,
  `ss_users` bigint DEFAULT -1,
  `ss_active_users` bigint DEFAULT -1,
  `ss_images` int DEFAULT 0,
  UNIQUE KEY `ss_row_id` (`ss_row_id`)
);

CREATE TABLE `sites` (
  `site_id` int unsigned NOT NULL AUTO_INCREMENT,
  `site_global_key` varbinary(32) NOT NULL,
  `site_type` varbinary(32) NOT NULL,
  `site_group` varbinary(32) NOT NULL,
  `site_source` varbinary(32) NOT NULL,
  `site_language` varbinary(32) NOT NULL,
  `site_protocol` varbinary(32) NOT NULL,
  `site_domain` varchar(255) NOT NULL,
  `site_data` blob NOT NULL,
  `site_forward` bool NOT NULL,
  `site_config` blob NOT NULL,
  PRIMARY KEY (`site_id`),
  UNIQUE KEY `sites_global_key` (`site_global_key`),
  KEY `sites_type` (`site_type`),
  KEY `sites_group` (`site_group`),
  KEY `sites_source` (`site_source`),
  KEY `sites_language` (`site_language`),
  KEY `sites_protocol` (`site_protocol`),
  KEY `sites_domain` (`site_domain`),
  KEY `sites_forward` (`site_forward`)
);

CREATE TABLE `tag_summary` (
  `ts_rc_id` int,
  `ts_log_id` int,
  `ts_rev_id` int,
  `ts_tags` blob NOT NULL,
  UNIQUE KEY `tag_summary_log_id` (`ts_log_id`),
  UNIQUE KEY `tag_summary_rc_id` (`ts_rc_id`),
  UNIQUE KEY `tag_summary_rev_id` (`ts_rev_id`)
);

CREATE TABLE `templatelinks` (
  `tl_from` int unsigned NOT NULL DEFAULT 0,
  `tl_from_namespace` int NOT NULL DEFAULT 0,
  `tl_namespace` int NOT NULL DEFAULT 0,
  `tl_title` varchar(255) binary NOT NULL DEFAULT '',
  UNIQUE KEY `tl_from` (`tl_from`, `tl_namespace`, `tl_title`),
  KEY `tl_namespace` (`tl_namespace`, `tl_title`, `tl_from`),
  KEY `tl_backlinks_namespace` (`tl_namespace`, `tl_title`, `tl_from_namespace`, `tl_from`)
);

CREATE TABLE `text` (
  `old_id` int unsigned NOT NULL AUTO_INCREMENT,
  `old_text` mediumblob NOT NULL,
  `old_flags` tinyblob NOT NULL,
  PRIMARY KEY (`old_id`)
);

CREATE TABLE `transcache` (
  `tc_url` varbinary(255) NOT NULL,
  `tc_contents` blob,
  `tc_time` binary(14) NOT NULL,
  UNIQUE KEY `tc_url_idx` (`tc_url`)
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
  `us_timestamp` varbinary(14) NOT NULL,
  `us_status` varbinary(50) NOT NULL,
  `us_chunk_inx` int unsigned,
  `us_props` blob,
  `us_size` int unsigned NOT NULL,
  `us_sha1` varbinary(31) NOT NULL,
  `us_mime` varbinary(255),
  `us_media_type` enum('UNKNOWN','BITMAP','DRAWING','AUDIO','VIDEO','MULTIMEDIA','OFFICE','TEXT','EXECUTABLE','ARCHIVE'),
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
  `user_touched` binary(14) NOT NULL DEFAULT '',
  `user_token` binary(32) NOT NULL DEFAULT '',
  `user_email_authenticated` binary(14),
  `user_email_token` binary(32),
  `user_email_token_expires` binary(14),
  `user_registration` binary(14),
  `user_editcount` int,
  `user_password_expires` varbinary(14),
  PRIMARY KEY (`user_id`),
  UNIQUE KEY `user_name` (`user_name`),
  KEY `user_email` (`user_email`(50)),
  KEY `user_email_token` (`user_email_token`)
);

CREATE TABLE `user_former_groups` (
  `ufg_user` int unsigned NOT NULL DEFAULT 0,
  `ufg_group` varbinary(255) NOT NULL DEFAULT '',
  UNIQUE KEY `ufg_user_group` (`ufg_user`, `ufg_group`)
);

CREATE TABLE `user_groups` (
  `ug_user` int unsigned NOT NULL DEFAULT 0,
  `ug_group` varbinary(255) NOT NULL DEFAULT '',
  UNIQUE KEY `ug_user_group` (`ug_user`, `ug_group`),
  KEY `ug_group` (`ug_group`)
);

CREATE TABLE `user_newtalk` (
  `user_id` int unsigned NOT NULL DEFAULT 0,
  `user_ip` varbinary(40) NOT NULL DEFAULT '',
  `user_last_timestamp` varbinary(14),
  KEY `un_user_id` (`user_id`),
  KEY `un_user_ip` (`user_ip`)
);

CREATE TABLE `user_properties` (
  `up_user` int NOT NULL,
  `up_property` varbinary(255) NOT NULL,
  `up_value` blob,
  UNIQUE KEY `user_properties_user_property` (`up_user`, `up_property`),
  KEY `user_properties_property` (`up_property`)
);

CREATE TABLE `valid_tag` (
  `vt_tag` varbinary(255) NOT NULL,
  PRIMARY KEY (`vt_tag`)
);

CREATE TABLE `watchlist` (
  `wl_user` int unsigned NOT NULL,
  `wl_namespace` int NOT NULL DEFAULT 0,
  `wl_title` varbinary(255) NOT NULL DEFAULT '',
  `wl_notificationtimestamp` varbinary(14),
  UNIQUE KEY `wl_user` (`wl_user`, `wl_namespace`, `wl_title`),
  KEY `namespace_title` (`wl_namespace`, `wl_title`),
  KEY `wl_user_notificationtimestamp` (`wl_user`, `wl_notificationtimestamp`)
);

CREATE TABLE `flaggedpages` (
  `fp_page_id` int unsigned NOT NULL,
  `fp_reviewed` bool NOT NULL DEFAULT 0,
  `fp_pending_since` varbinary(14),
  `fp_stable` int unsigned NOT NULL,
  `fp_quality` tinyint(1),
  PRIMARY KEY (`fp_page_id`),
  KEY `fp_reviewed_page` (`fp_reviewed`, `fp_page_id`),
  KEY `fp_quality_page` (`fp_quality`, `fp_page_id`),
  KEY `fp_pending_since` (`fp_pending_since`)
);

CREATE TABLE `flaggedrevs` (
  `fr_rev_id` int unsigned NOT NULL,
  `fr_rev_timestamp` varbinary(14) NOT NULL DEFAULT '',
  `fr_page_id` int unsigned NOT NULL,
  `fr_user` int unsigned NOT NULL,
  `fr_timestamp` varbinary(14) NOT NULL,
  `fr_quality` tinyint(1) NOT NULL DEFAULT 0,
  `fr_tags` mediumblob NOT NULL,
  `fr_flags` tinyblob NOT NULL,
  `fr_img_name` varchar(255) binary,
  `fr_img_timestamp` varbinary(14),
  `fr_img_sha1` varbinary(32),
  PRIMARY KEY (`fr_rev_id`),
  KEY `fr_page_rev` (`fr_page_id`, `fr_rev_id`),
  KEY `fr_page_time` (`fr_page_id`, `fr_rev_timestamp`),
  KEY `fr_page_qal_rev` (`fr_page_id`, `fr_quality`, `fr_rev_id`),
  KEY `fr_page_qal_time` (`fr_page_id`, `fr_quality`, `fr_rev_timestamp`),
  KEY `fr_img_sha1` (`fr_img_sha1`)
);

CREATE TABLE `geo_tags` (
  `gt_id` int unsigned NOT NULL AUTO_INCREMENT,
  `gt_page_id` int unsigned NOT NULL,
  `gt_globe` varchar(32) NOT NULL,
  `gt_primary` bool NOT NULL,
  `gt_lat_int` smallint NOT NULL,
  `gt_lon_int` smallint NOT NULL,
  `gt_lat` decimal(11,8) NOT NULL,
  `gt_lon` decimal(11,8) NOT NULL,
  `gt_dim` int,
  `gt_type` varchar(32),
  `gt_name` varchar(255) binary,
  `gt_country` char(2),
  `gt_region` varchar(3),
  PRIMARY KEY (`gt_id`),
  KEY `gt_page_primary` (`gt_page_id`, `gt_primary`),
  KEY `gt_page_id_id` (`gt_page_id`),
  KEY `gt_spatial` (`gt_lat_int`, `gt_lon_int`, `gt_lon`, `gt_primary`)
);

CREATE TABLE `wb_changes_subscription` (
  `cs_row_id` bigint NOT NULL AUTO_INCREMENT,
  `cs_entity_id` varbinary(255) NOT NULL,
  `cs_subscriber_id` varbinary(255) NOT NULL,
  PRIMARY KEY (`cs_row_id`),
  UNIQUE KEY `cs_entity_id` (`cs_entity_id`, `cs_subscriber_id`),
  KEY `cs_subscriber_id` (`cs_subscriber_id`)
);

CREATE TABLE `wb_entity_per_page` (
  `epp_entity_id` int unsigned NOT NULL,
  `epp_entity_type` varbinary(32) NOT NULL,
  `epp_page_id` int unsigned NOT NULL,
  `epp_redirect_target` varbinary(255),
  UNIQUE KEY `wb_epp_entity` (`epp_entity_id`, `epp_entity_type`),
  UNIQUE KEY `wb_epp_page` (`epp_page_id`),
  KEY `epp_redirect_target` (`epp_redirect_target`)
);

CREATE TABLE `wb_items_per_site` (
  `ips_row_id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `ips_item_id` int unsigned NOT NULL,
  `ips_site_id` varbinary(32) NOT NULL,
  `ips_site_page` varchar(255) NOT NULL,
  PRIMARY KEY (`ips_row_id`),
  UNIQUE KEY `wb_ips_item_site_page` (`ips_site_id`, `ips_site_page`),
  KEY `wb_ips_site_page` (`ips_site_page`),
  KEY `wb_ips_item_id` (`ips_item_id`)
);

CREATE TABLE `wb_property_info` (
  `pi_property_id` int unsigned NOT NULL,
  `pi_type` varbinary(32) NOT NULL,
  `pi_info` blob NOT NULL,
  PRIMARY KEY (`pi_property_id`),
  KEY `pi_type` (`pi_type`)
);

CREATE TABLE `wb_terms` (
  `term_row_id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `term_entity_id` int unsigned NOT NULL,
  `term_entity_type` varbinary(32) NOT NULL,
  `term_language` varbinary(32) NOT NULL,
  `term_type` varbinary(32) NOT NULL,
  `term_text` varchar(255) binary NOT NULL,
  `term_search_key` varchar(255) binary NOT NULL,
  `term_weight` float unsigned NOT NULL DEFAULT 0.0,
  PRIMARY KEY (`term_row_id`),
  KEY `term_entity` (`term_entity_id`),
  KEY `term_text` (`term_text`, `term_language`),
  KEY `term_search_key` (`term_search_key`, `term_language`),
  KEY `term_search` (`term_language`, `term_entity_id`, `term_type`, `term_search_key`(16))
);

CREATE TABLE `wbc_entity_usage` (
  `eu_row_id` bigint NOT NULL AUTO_INCREMENT,
  `eu_entity_id` varbinary(255) NOT NULL,
  `eu_aspect` varbinary(37) NOT NULL,
  `eu_page_id` int NOT NULL,
  `eu_touched` binary(14) NOT NULL DEFAULT '',
  PRIMARY KEY (`eu_row_id`),
  UNIQUE KEY `eu_entity_id` (`eu_entity_id`, `eu_aspect`, `eu_page_id`),
  KEY `eu_page_id` (`eu_page_id`, `eu_entity_id`)
);
