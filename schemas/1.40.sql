-- MediaWiki 1.40: the tables that are new or changed since 1.39.

CREATE TABLE `externallinks` (
  `el_id` int unsigned NOT NULL AUTO_INCREMENT,
  `el_from` int unsigned NOT NULL DEFAULT 0,
  `el_to` blob NOT NULL,
  `el_index` blob NOT NULL,
  `el_index_60` varbinary(60) NOT NULL,
  `el_to_domain_index` varbinary(255) NOT NULL DEFAULT '',
  `el_to_path` blob,
  PRIMARY KEY (`el_id`),
  KEY `el_from` (`el_from`),
  KEY `el_to` (`el_to`(60), `el_from`),
  KEY `el_index` (`el_index`(60)),
  KEY `el_index_60` (`el_index_60`, `el_id`),
  KEY `el_from_index_60` (`el_from`, `el_index_60`, `el_id`),
  KEY `el_to_domain_index_to_path` (`el_to_domain_index`, `el_to_path`(60))
);
