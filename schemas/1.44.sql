-- MediaWiki 1.44: the tables that are new or changed since 1.43.

CREATE TABLE `categorylinks` (
  `cl_from` int unsigned NOT NULL DEFAULT 0,
  `cl_to` varbinary(255) NOT NULL DEFAULT '',
  `cl_sortkey` varbinary(230) NOT NULL DEFAULT '',
  `cl_sortkey_prefix` varbinary(255) NOT NULL DEFAULT '',
  `cl_timestamp` timestamp NOT NULL,
  `cl_collation` varbinary(32) NOT NULL DEFAULT '',
  `cl_type` enum('page','subcat','file') NOT NULL DEFAULT 'page',
  `cl_collation_id` smallint unsigned NOT NULL DEFAULT 0,
  `cl_target_id` bigint unsigned,
  PRIMARY KEY (`cl_from`, `cl_to`),
  KEY `cl_sortkey` (`cl_to`, `cl_type`, `cl_sortkey`, `cl_from`),
  KEY `cl_timestamp` (`cl_to`, `cl_timestamp`),
  KEY `cl_sortkey_id` (`cl_target_id`, `cl_type`, `cl_sortkey`, `cl_from`)
);

CREATE TABLE `collation` (
  `collation_id` smallint unsigned NOT NULL AUTO_INCREMENT,
  `collation_name` varbinary(64) NOT NULL,
  PRIMARY KEY (`collation_id`),
  UNIQUE KEY `collation_name` (`collation_name`)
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
