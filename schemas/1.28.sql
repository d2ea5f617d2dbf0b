-- MediaWiki 1.28: the tables that are new or changed since 1.27.

CREATE TABLE `change_tag` (
  `ct_id` int unsigned NOT NULL AUTO_INCREMENT,
  `ct_rc_id` int,
  `ct_log_id` int,
  `ct_rev_id` int,
  `ct_tag` varchar(255) NOT NULL,
  `ct_params` blob,
  PRIMARY KEY (`ct_id`),
  UNIQUE KEY `change_tag_rc_tag` (`ct_rc_id`, `ct_tag`),
  UNIQUE KEY `change_tag_log_tag` (`ct_log_id`, `ct_tag`),
  UNIQUE KEY `change_tag_rev_tag` (`ct_rev_id`, `ct_tag`),
  KEY `change_tag_tag_id` (`ct_tag`, `ct_rc_id`, `ct_rev_id`, `ct_log_id`)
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
  KEY `rc_name_type_patrolled_timestamp` (`rc_namespace`, `rc_type`, `rc_patrolled`, `rc_timestamp`),
  KEY `rc_ns_usertext` (`rc_namespace`, `rc_user_text`),
  KEY `rc_timestamp` (`rc_timestamp`),
  KEY `rc_user_text` (`rc_user_text`, `rc_timestamp`)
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
  KEY `page_timestamp` (`rev_page`, `rev_timestamp`),
  KEY `page_user_timestamp` (`rev_page`, `rev_user`, `rev_timestamp`),
  KEY `rev_page_id` (`rev_page`, `rev_id`),
  KEY `rev_timestamp` (`rev_timestamp`),
  KEY `usertext_timestamp` (`rev_user_text`, `rev_timestamp`),
  KEY `user_timestamp` (`rev_user`, `rev_timestamp`)
);

CREATE TABLE `tag_summary` (
  `ts_id` int unsigned NOT NULL AUTO_INCREMENT,
  `ts_rc_id` int,
  `ts_log_id` int,
  `ts_rev_id` int,
  `ts_tags` blob NOT NULL,
  PRIMARY KEY (`ts_id`),
  UNIQUE KEY `tag_summary_log_id` (`ts_log_id`),
  UNIQUE KEY `tag_summary_rc_id` (`ts_rc_id`),
  UNIQUE KEY `tag_summary_rev_id` (`ts_rev_id`)
);
