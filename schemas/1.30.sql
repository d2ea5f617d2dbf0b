-- MediaWiki 1.30: the tables that are new or changed since 1.29.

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

CREATE TABLE `imagelinks` (
  `il_from` int unsigned NOT NULL DEFAULT 0,
  `il_from_namespace` int NOT NULL DEFAULT 0,
  `il_to` varchar(255) binary NOT NULL DEFAULT '',
  PRIMARY KEY (`il_from`, `il_to`),
  KEY `il_to` (`il_to`, `il_from`),
  KEY `il_backlinks_namespace` (`il_from_namespace`, `il_to`, `il_from`)
);

CREATE TABLE `iwlinks` (
  `iwl_from` int unsigned NOT NULL DEFAULT 0,
  `iwl_prefix` varbinary(20) NOT NULL DEFAULT '',
  `iwl_title` varchar(255) binary NOT NULL DEFAULT '',
  PRIMARY KEY (`iwl_from`, `iwl_prefix`, `iwl_title`),
  KEY `iwl_prefix_title_from` (`iwl_prefix`, `iwl_title`, `iwl_from`),
  KEY `iwl_prefix_from_title` (`iwl_prefix`, `iwl_from`, `iwl_title`)
);

CREATE TABLE `langlinks` (
  `ll_from` int unsigned NOT NULL DEFAULT 0,
  `ll_lang` varbinary(20) NOT NULL DEFAULT '',
  `ll_title` varchar(255) binary NOT NULL DEFAULT '',
  PRIMARY KEY (`ll_from`, `ll_lang`),
  KEY `ll_lang` (`ll_lang`, `ll_title`)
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

CREATE TABLE `templatelinks` (
  `tl_from` int unsigned NOT NULL DEFAULT 0,
  `tl_from_namespace` int NOT NULL DEFAULT 0,
  `tl_namespace` int NOT NULL DEFAULT 0,
  `tl_title` varchar(255) binary NOT NULL DEFAULT '',
  PRIMARY KEY (`tl_from`, `tl_namespace`, `tl_title`),
  KEY `tl_namespace` (`tl_namespace`, `tl_title`, `tl_from`),
  KEY `tl_backlinks_namespace` (`tl_from_namespace`, `tl_namespace`, `tl_title`, `tl_from`)
);

CREATE TABLE `user_former_groups` (
  `ufg_user` int unsigned NOT NULL DEFAULT 0,
  `ufg_group` varbinary(255) NOT NULL DEFAULT '',
  PRIMARY KEY (`ufg_user`, `ufg_group`)
);
