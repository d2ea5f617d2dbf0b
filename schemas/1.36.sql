-- MediaWiki 1.36: the tables that are new or changed since 1.35.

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
  `cl_to` varbinary(255) NOT NULL DEFAULT '',
  `cl_sortkey` varbinary(230) NOT NULL DEFAULT '',
  `cl_sortkey_prefix` varbinary(255) NOT NULL DEFAULT '',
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
  `ct_rc_id` int unsigned,
  `ct_log_id` int unsigned,
  `ct_rev_id` int unsigned,
  `ct_params` blob,
  `ct_tag_id` int unsigned NOT NULL,
  PRIMARY KEY (`ct_id`),
  UNIQUE KEY `change_tag_rc_tag_id` (`ct_rc_id`, `ct_tag_id`),
  UNIQUE KEY `change_tag_log_tag_id` (`ct_log_id`, `ct_tag_id`),
  UNIQUE KEY `change_tag_rev_tag_id` (`ct_rev_id`, `ct_tag_id`),
  KEY `change_tag_tag_id_id` (`ct_tag_id`, `ct_rc_id`, `ct_rev_id`, `ct_log_id`)
);

CREATE TABLE `content_models` (
  `model_id` int NOT NULL AUTO_INCREMENT,
  `model_name` varbinary(64) NOT NULL,
  PRIMARY KEY (`model_id`),
  UNIQUE KEY `model_name` (`model_name`)
);

CREATE TABLE `filearchive` (
  `fa_id` int NOT NULL AUTO_INCREMENT,
  `fa_name` varbinary(255) NOT NULL DEFAULT '',
  `fa_archive_name` varbinary(255) DEFAULT '',
  `fa_storage_group` varbinary(16),
  `fa_storage_key` varbinary(64) DEFAULT '',
  `fa_deleted_user` int,
  `fa_deleted_timestamp` binary(14),
  `fa_deleted_reason_id` bigint unsigned NOT NULL,
  `fa_size` int unsigned DEFAULT 0,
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

CREATE TABLE `image` (
  `img_name` varbinary(255) NOT NULL DEFAULT '',
  `img_size` int unsigned NOT NULL DEFAULT 0,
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
  `il_to` varbinary(255) NOT NULL DEFAULT '',
  PRIMARY KEY (`il_from`, `il_to`),
  KEY `il_to` (`il_to`, `il_from`),
  KEY `il_backlinks_namespace` (`il_from_namespace`, `il_to`, `il_from`)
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

CREATE TABLE `ipblocks` (
  `ipb_id` int NOT NULL AUTO_INCREMENT,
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
  `ipb_parent_block_id` int,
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
  `ir_ipb_id` int NOT NULL,
  `ir_type` tinyint NOT NULL,
  `ir_value` int NOT NULL,
  PRIMARY KEY (`ir_ipb_id`, `ir_type`, `ir_value`),
  KEY `ir_type_value` (`ir_type`, `ir_value`)
);

CREATE TABLE `iwlinks` (
  `iwl_from` int unsigned NOT NULL DEFAULT 0,
  `iwl_prefix` varbinary(32) NOT NULL DEFAULT '',
  `iwl_title` varbinary(255) NOT NULL DEFAULT '',
  PRIMARY KEY (`iwl_from`, `iwl_prefix`, `iwl_title`),
  KEY `iwl_prefix_title_from` (`iwl_prefix`, `iwl_title`, `iwl_from`),
  KEY `iwl_prefix_from_title` (`iwl_prefix`, `iwl_from`, `iwl_title`)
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

CREATE TABLE `langlinks` (
  `ll_from` int unsigned NOT NULL DEFAULT 0,
  `ll_lang` varbinary(35) NOT NULL DEFAULT '',
  `ll_title` varbinary(255) NOT NULL DEFAULT '',
  PRIMARY KEY (`ll_from`, `ll_lang`),
  KEY `ll_lang` (`ll_lang`, `ll_title`)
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
  KEY `oi_sha1` (`oi_sha1`(10))
);

CREATE TABLE `page` (
  `page_id` int unsigned NOT NULL AUTO_INCREMENT,
  `page_namespace` int NOT NULL,
  `page_title` varbinary(255) NOT NULL,
  `page_restrictions` tinyblob,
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
  UNIQUE KEY `name_title` (`page_namespace`, `page_title`),
  KEY `page_random` (`page_random`),
  KEY `page_len` (`page_len`),
  KEY `page_redirect_namespace_len` (`page_is_redirect`, `page_namespace`, `page_len`)
);

CREATE TABLE `pagelinks` (
  `pl_from` int unsigned NOT NULL DEFAULT 0,
  `pl_namespace` int NOT NULL DEFAULT 0,
  `pl_title` varbinary(255) NOT NULL DEFAULT '',
  `pl_from_namespace` int NOT NULL DEFAULT 0,
  PRIMARY KEY (`pl_from`, `pl_namespace`, `pl_title`),
  KEY `pl_namespace` (`pl_namespace`, `pl_title`, `pl_from`),
  KEY `pl_backlinks_namespace` (`pl_from_namespace`, `pl_namespace`, `pl_title`, `pl_from`)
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

CREATE TABLE `recentchanges` (
  `rc_id` int unsigned NOT NULL AUTO_INCREMENT,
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

CREATE TABLE `redirect` (
  `rd_from` int unsigned NOT NULL DEFAULT 0,
  `rd_namespace` int NOT NULL DEFAULT 0,
  `rd_title` varbinary(255) NOT NULL DEFAULT '',
  `rd_interwiki` varchar(32),
  `rd_fragment` varbinary(255),
  PRIMARY KEY (`rd_from`),
  KEY `rd_ns_title` (`rd_namespace`, `rd_title`, `rd_from`)
);

CREATE TABLE `revision_actor_temp` (
  `revactor_rev` int unsigned NOT NULL,
  `revactor_actor` bigint unsigned NOT NULL,
  `revactor_timestamp` binary(14) NOT NULL,
  `revactor_page` int unsigned NOT NULL,
  PRIMARY KEY (`revactor_rev`, `revactor_actor`),
  UNIQUE KEY `revactor_rev` (`revactor_rev`),
  KEY `actor_timestamp` (`revactor_actor`, `revactor_timestamp`),
  KEY `page_actor_timestamp` (`revactor_page`, `revactor_actor`, `revactor_timestamp`)
);

CREATE TABLE `site_identifiers` (
  `si_type` varbinary(32) NOT NULL,
  `si_key` varbinary(32) NOT NULL,
  `si_site` int unsigned NOT NULL,
  PRIMARY KEY (`si_type`, `si_key`),
  KEY `si_key` (`si_key`),
  KEY `si_site` (`si_site`)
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
  UNIQUE KEY `site_global_key` (`site_global_key`),
  KEY `site_type` (`site_type`),
  KEY `site_group` (`site_group`),
  KEY `site_source` (`site_source`),
  KEY `site_language` (`site_language`),
  KEY `site_protocol` (`site_protocol`),
  KEY `site_domain` (`site_domain`),
  KEY `site_forward` (`site_forward`)
);

CREATE TABLE `slot_roles` (
  `role_id` int NOT NULL AUTO_INCREMENT,
  `role_name` varbinary(64) NOT NULL,
  PRIMARY KEY (`role_id`),
  UNIQUE KEY `role_name` (`role_name`)
);

CREATE TABLE `templatelinks` (
  `tl_from` int unsigned NOT NULL DEFAULT 0,
  `tl_from_namespace` int NOT NULL DEFAULT 0,
  `tl_namespace` int NOT NULL DEFAULT 0,
  `tl_title` varbinary(255) NOT NULL DEFAULT '',
  PRIMARY KEY (`tl_from`, `tl_namespace`, `tl_title`),
  KEY `tl_namespace` (`tl_namespace`, `tl_title`, `tl_from`),
  KEY `tl_backlinks_namespace` (`tl_from_namespace`, `tl_namespace`, `tl_title`, `tl_from`)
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
  `user_editcount` int,
  `user_password_expires` varbinary(14),
  PRIMARY KEY (`user_id`),
  UNIQUE KEY `user_name` (`user_name`),
  KEY `user_email` (`user_email`(50)),
  KEY `user_email_token` (`user_email_token`)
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
