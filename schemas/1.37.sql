-- MediaWiki 1.37: the tables that are new or changed since 1.36.

CREATE TABLE `change_tag` (
  `ct_id` int unsigned NOT NULL AUTO_INCREMENT,
  `ct_rc_id` int unsigned,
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
  KEY `oi_sha1` (`oi_sha1`(10)),
  KEY `oi_timestamp` (`oi_timestamp`)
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
  UNIQUE KEY `page_name_title` (`page_namespace`, `page_title`),
  KEY `page_random` (`page_random`),
  KEY `page_len` (`page_len`),
  KEY `page_redirect_namespace_len` (`page_is_redirect`, `page_namespace`, `page_len`)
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
  KEY `rev_page_id` (`rev_page`, `rev_id`),
  KEY `rev_page_timestamp` (`rev_page`, `rev_timestamp`),
  KEY `rev_timestamp` (`rev_timestamp`)
);
