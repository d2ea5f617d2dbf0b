"""Dumps that several tests use."""

EVERY_TYPE = rb"""
SET NAMES utf8mb4;
SET time_zone = '+00:00';
CREATE TABLE things (
  id bigint unsigned NOT NULL AUTO_INCREMENT,
  tiny tinyint NOT NULL DEFAULT -3,
  medium mediumint unsigned,
  flags bit(64),
  price decimal(10,2) DEFAULT 1.5,
  huge decimal(65,30),
  ratio float,
  exact double,
  word varchar(20) DEFAULT 'it''s \\',
  story text,
  kind enum('b','a'),
  tags set('x','y'),
  raw varbinary(20) DEFAULT 0x00ff,
  born date DEFAULT '2001-02-03',
  seen datetime(6),
  stamp timestamp NULL DEFAULT CURRENT_TIMESTAMP,
  took time(3),
  era year,
  PRIMARY KEY (id),
  UNIQUE KEY word (word),
  KEY story (story(10), tiny DESC)
) AUTO_INCREMENT=50 CHARSET=utf8mb4;
INSERT INTO things VALUES
(30,-128,16777215,0xffffffffffffffff,-99999999.99,
 -99999999999999999999999999999999999.999999999999999999999999999999,
 0.1,1.7976931348623157e308,'a,"b"\n\\.','nul \0 tab \t','a','x,y',0x00ff27,
 '1000-01-01','9999-12-31 23:59:59.999999','1970-01-01 00:00:01','-838:59:59.000',1901),
(4,0,0,0,0.00,0.000000000000000000000000000001,1e-20,-2.5,'','NULL','b','','',
 '1969-12-31','1969-12-31 23:59:59.500000','2038-01-19 03:14:07','00:00:00.001',0),
(7,127,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL),
(8,1,1,1,10000.01,10000,3,123456789012345680,'\\.','','b','y','ok',
 '2000-02-29','2000-03-01 00:00:00','2024-02-29 12:00:00','100:00:00',2155);
"""
