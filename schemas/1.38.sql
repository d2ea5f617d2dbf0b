-- MediaWiki 1.38: the tables that are new or changed since 1.37.

CREATE TABLE `filearchive` (
  `fa_id` int unsigned NOT NULL AUTO_INCREMENT,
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

CREATE TABLE `ipblocks_restrictions` (
  `ir_ipb_id` int NOT NULL,
  `ir_type` tinyint NOT NULL,
  `ir_value` int unsigned NOT NULL,
  PRIMARY KEY (`ir_ipb_id`, `ir_type`, `ir_value`),
  KEY `ir_type_value` (`ir_type`, `ir_value`)
);

CREATE TABLE `linktarget` (
  `lt_id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `lt_namespace` int NOT NULL,
  `lt_title` varbinary(255) NOT NULL,
  PRIMARY KEY (`lt_id`),
  UNIQUE KEY `lt_namespace_title` (`lt_namespace`, `lt_title`)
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

CREATE TABLE `revision` (
  `rev_id` int unsigned NOT NULL AUTO_INCREMENT,
  `rev_page` int unsigned NOT NULL,
  `rev_comment_id` bigint unsigned NOT NULL DEFAULT 0,
  `rev_actor` bigint unsigned NOT NULL DEFAULT 0,
  `rev_timestamp` binary(14) NOT NULL,
  `rev_minor_edit` tinyint unsigned NOT NULL DEFAULT 0,
  `rev_deleted` tinyint unsigned NOT NULL DEFAULT 0,
  `rev_len` int unsigned,
  `rev_parent_id` int unsigned,
  `rev_sha1` varbinary(32) NOT NULL DEFAULT '',
  PRIMARY KEY (`rev_id`),
  KEY `rev_actor_timestamp` (`rev_actor`, `rev_timestamp`, `rev_id`),
  KEY `rev_page_actor_timestamp` (`rev_page`, `rev_actor`, `rev_timestamp`),
  KEY `rev_page_timestamp` (`rev_page`, `rev_timestamp`),
  KEY `rev_timestamp` (`rev_timestamp`)
);

CREATE TABLE `templatelinks` (
  `tl_from` int unsigned NOT NULL DEFAULT 0,
  `tl_from_namespace` int NOT NULL DEFAULT 0,
  `tl_namespace` int NOT NULL DEFAULT 0,
  `tl_title` varbinary(255) NOT NULL DEFAULT '',
  `tl_target_id` bigint unsigned,
  PRIMARY KEY (`tl_from`, `tl_namespace`, `tl_title`),
  KEY `tl_namespace` (`tl_namespace`, `tl_title`, `tl_from`),
  KEY `tl_backlinks_namespace` (`tl_from_namespace`, `tl_namespace`, `tl_title`, `tl_from`),
  KEY `tl_target_id` (`tl_target_id`, `tl_from`),
  KEY `tl_backlinks_namespace_target_id` (`tl_from_namespace`, `tl_target_id`, `tl_from`)
);
