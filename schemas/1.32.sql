-- MediaWiki 1.32: the tables that are new or changed since 1.31.

CREATE TABLE `change_tag` (
  `ct_id` int unsigned NOT NULL AUTO_INCREMENT,
  `ct_rc_id` int,
  `ct_log_id` int unsigned,
  `ct_rev_id` int unsigned,
  `ct_tag` varchar(255) NOT NULL DEFAULT '',
  `ct_params` blob,
  `ct_tag_id` int unsigned,
  PRIMARY KEY (`ct_id`),
  KEY `change_tag_rc_tag_nonuniq` (`ct_rc_id`, `ct_tag`),
  KEY `change_tag_log_tag_nonuniq` (`ct_log_id`, `ct_tag`),
  KEY `change_tag_rev_tag_nonuniq` (`ct_rev_id`, `ct_tag`),
  UNIQUE KEY `change_tag_rc_tag_id` (`ct_rc_id`, `ct_tag_id`),
  UNIQUE KEY `change_tag_log_tag_id` (`ct_log_id`, `ct_tag_id`),
  UNIQUE KEY `change_tag_rev_tag_id` (`ct_rev_id`, `ct_tag_id`),
  KEY `change_tag_tag_id` (`ct_tag`, `ct_rc_id`, `ct_rev_id`, `ct_log_id`),
  KEY `change_tag_tag_id_id` (`ct_tag_id`, `ct_rc_id`, `ct_rev_id`, `ct_log_id`)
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
  `el_to` blob NOT NULL,
  `el_index` blob NOT NULL,
  `el_index_60` varbinary(60) NOT NULL,
  PRIMARY KEY (`el_id`),
  KEY `el_from` (`el_from`, `el_to`(40)),
  KEY `el_to` (`el_to`(60), `el_from`),
  KEY `el_index` (`el_index`(60)),
  KEY `el_index_60` (`el_index_60`, `el_id`),
  KEY `el_from_index_60` (`el_from`, `el_index_60`, `el_id`)
);

CREATE TABLE `interwiki` (
  `iw_prefix` varchar(32) NOT NULL,
  `iw_url` blob NOT NULL,
  `iw_api` blob NOT NULL,
  `iw_wikiid` varchar(64) NOT NULL,
  `iw_local` bool NOT NULL,
  `iw_trans` tinyint NOT NULL DEFAULT 0,
  PRIMARY KEY (`iw_prefix`)
);

CREATE TABLE `page_props` (
  `pp_page` int NOT NULL,
  `pp_propname` varbinary(60) NOT NULL,
  `pp_value` blob NOT NULL,
  `pp_sortkey` float,
  PRIMARY KEY (`pp_page`, `pp_propname`),
  UNIQUE KEY `pp_propname_page` (`pp_propname`, `pp_page`),
  UNIQUE KEY `pp_propname_sortkey_page` (`pp_propname`, `pp_sortkey`, `pp_page`)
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
  PRIMARY KEY (`pt_namespace`, `pt_title`),
  KEY `pt_timestamp` (`pt_timestamp`)
);
