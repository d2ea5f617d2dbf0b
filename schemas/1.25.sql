-- MediaWiki 1.25: the tables that Wikimedia dumps. Core tables first, then the extensions'.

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

CREATE TABLE `iwlinks` (
  `iwl_from` int unsigned NOT NULL DEFAULT 0,
  `iwl_prefix` varbinary(20) NOT NULL DEFAULT '',
  `iwl_title` varchar(255) binary NOT NULL DEFAULT '',
  UNIQUE KEY `iwl_from` (`iwl_from`, `iwl_prefix`, `iwl_title`),
  KEY `iwl_prefix_title_from` (`iwl_prefix`, `iwl_title`, `iwl_from`),
  KEY `iwl_prefix_from_title` (`iwl_prefix`, `iwl_from`, `iwl_title`)
);

CREATE TABLE `langlinks` (
  `ll_from` int unsigned NOT NULL DEFAULT 0,
  `ll_lang` varbinary(20) NOT NULL DEFAULT '',
  `ll_title` varchar(255) binary NOT NULL DEFAULT '',
  UNIQUE KEY `ll_from` (`ll_from`, `ll_lang`),
  KEY `ll_lang` (`ll_lang`, `ll_title`)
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

CREATE TABLE `redirect` (
  `rd_from` int unsigned NOT NULL DEFAULT 0,
  `rd_namespace` int NOT NULL DEFAULT 0,
  `rd_title` varchar(255) binary NOT NULL DEFAULT '',
  `rd_interwiki` varchar(32),
  `rd_fragment` varchar(255) binary,
  PRIMARY KEY (`rd_from`),
  KEY `rd_ns_title` (`rd_namespace`, `rd_title`, `rd_from`)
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

CREATE TABLE `templatelinks` (
  `tl_from` int unsigned NOT NULL DEFAULT 0,
  `tl_from_namespace` int NOT NULL DEFAULT 0,
  `tl_namespace` int NOT NULL DEFAULT 0,
  `tl_title` varchar(255) binary NOT NULL DEFAULT '',
  UNIQUE KEY `tl_from` (`tl_from`, `tl_namespace`, `tl_title`),
  KEY `tl_namespace` (`tl_namespace`, `tl_title`, `tl_from`),
  KEY `tl_backlinks_namespace` (`tl_namespace`, `tl_title`, `tl_from_namespace`, `tl_from`)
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
