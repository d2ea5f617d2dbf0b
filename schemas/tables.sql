-- MediaWiki 1.46: the tables that Wikimedia dumps. Core tables first, then the extensions'.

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

CREATE TABLE `externallinks` (
  `el_id` int unsigned NOT NULL AUTO_INCREMENT,
  `el_from` int unsigned NOT NULL DEFAULT 0,
  `el_to_domain_index` varbinary(255) NOT NULL DEFAULT '',
  `el_to_path` blob,
  PRIMARY KEY (`el_id`),
  KEY `el_from` (`el_from`),
  KEY `el_to_domain_index_to_path` (`el_to_domain_index`, `el_to_path`(60))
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

CREATE TABLE `iwlinks` (
  `iwl_from` int unsigned NOT NULL DEFAULT 0,
  `iwl_prefix` varbinary(32) NOT NULL DEFAULT '',
  `iwl_title` varbinary(255) NOT NULL DEFAULT '',
  PRIMARY KEY (`iwl_from`, `iwl_prefix`, `iwl_title`),
  KEY `iwl_prefix_title_from` (`iwl_prefix`, `iwl_title`, `iwl_from`)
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

CREATE TABLE `redirect` (
  `rd_from` int unsigned NOT NULL DEFAULT 0,
  `rd_namespace` int NOT NULL DEFAULT 0,
  `rd_title` varbinary(255) NOT NULL DEFAULT '',
  `rd_interwiki` varchar(32),
  `rd_fragment` varbinary(255),
  PRIMARY KEY (`rd_from`),
  KEY `rd_ns_title` (`rd_namespace`, `rd_title`, `rd_from`)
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

CREATE TABLE `templatelinks` (
  `tl_from` int unsigned NOT NULL DEFAULT 0,
  `tl_from_namespace` int NOT NULL DEFAULT 0,
  `tl_target_id` bigint unsigned NOT NULL,
  PRIMARY KEY (`tl_from`, `tl_target_id`),
  KEY `tl_target_id` (`tl_target_id`, `tl_from`),
  KEY `tl_backlinks_namespace_target_id` (`tl_from_namespace`, `tl_target_id`, `tl_from`)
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
