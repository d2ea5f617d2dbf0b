"""Dumps as each tool writes them. The samples are invented; their shapes are the tools' own."""
# ruff: noqa: W291

import gzip

import pytest

import sqlnorm
from harness.compression import plain_bytes
from tests.support.reading import (
    assert_holds_the_tables_of,
    assert_reads_as_mariadb_does,
    in_chunks,
    read_chunks,
    refusal,
)
from tests.support.running import assert_every_output_holds, rows_in, tables_in, write_sql

MYSQLDUMP_4_0 = r"""-- MySQL dump 9.11
--
-- Host: localhost    Database: zoo
---------------------------------------------------------
-- Server version	4.0.24-log

#
# Table structure for table 'pet'
#

CREATE TABLE pet (
  id int(8) unsigned NOT NULL auto_increment,
  name varchar(20) binary NOT NULL default '',
  timestamp timestamp(14) NOT NULL,
  PRIMARY KEY  (id)
) TYPE=MyISAM PACK_KEYS=1;

/*!40000 ALTER TABLE pet DISABLE KEYS */;
LOCK TABLES pet WRITE;
INSERT INTO pet VALUES (2,'O\'Malley',00000000000000);
INSERT INTO pet VALUES (1,'Bo;\n',20040229120000);
UNLOCK TABLES;
"""

MYSQLDUMP_2009 = r"""-- MySQL dump 10.11
--
-- Host: 10.0.0.1    Database: zoo
-- ------------------------------------------------------
-- Server version	4.0.40-wikimedia-log
/*!40103 SET @OLD_TIME_ZONE=@@TIME_ZONE */;
/*!40103 SET TIME_ZONE='+00:00' */;
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
DROP TABLE IF EXISTS `pet`;
SET @saved_cs_client     = @@character_set_client;
SET character_set_client = utf8;
CREATE TABLE `pet` (
  `id` int(8) unsigned NOT NULL default '0',
  `name` varchar(20) binary NOT NULL default '',
  `timestamp` timestamp NOT NULL default CURRENT_TIMESTAMP on update CURRENT_TIMESTAMP,
  UNIQUE KEY `id` (`id`)
) TYPE=InnoDB;
SET character_set_client = @saved_cs_client;
INSERT INTO `pet` VALUES (1,'Bo;\n','2004-02-29 12:00:00'),(2,'O\'Malley','0000-00-00 00:00:00');
/*!50003 SET @SAVE_SQL_MODE=@@SQL_MODE*/;
DELIMITER ;;
/*!50003 SET SESSION SQL_MODE="" */;;
/*!50003 CREATE */ /*!50017 DEFINER=`root`@`%` */ /*!50003 TRIGGER `g` AFTER INSERT ON `pet`
FOR EACH ROW BEGIN -- it's here
INSERT INTO `pet` VALUES (3,'*/;;',NULL); END */;;
DELIMITER ;
/*!50003 SET SESSION SQL_MODE=@SAVE_SQL_MODE*/;
/*!40103 SET TIME_ZONE=@OLD_TIME_ZONE */;
/*!40101 SET SQL_MODE=@OLD_SQL_MODE */;

-- Dump completed on 2009-12-04  7:00:00
"""

MYSQLDUMP_9 = r"""mysqldump: [Warning] Using a password on the command line interface can be insecure.
-- MySQL dump 10.13  Distrib 9.1.0, for Linux (x86_64)
/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
/*!50503 SET NAMES utf8mb4 */;
/*!40103 SET @OLD_TIME_ZONE=@@TIME_ZONE */;
/*!40103 SET TIME_ZONE='+00:00' */;
/*!50606 SET @OLD_INNODB_STATS_AUTO_RECALC=@@INNODB_STATS_AUTO_RECALC */;
/*!50606 SET GLOBAL INNODB_STATS_AUTO_RECALC=OFF */;
SET @MYSQLDUMP_TEMP_LOG_BIN = @@SESSION.SQL_LOG_BIN;
SET @@SESSION.SQL_LOG_BIN= 0;
SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ '00000000-0000-0000-0000-000000000001:1-5,
00000000-0000-0000-0000-000000000002:1-9';
CHANGE REPLICATION SOURCE TO SOURCE_LOG_FILE='binlog.000002', SOURCE_LOG_POS=157;
/*!40000 DROP DATABASE IF EXISTS `zoo`*/;
CREATE DATABASE /*!32312 IF NOT EXISTS*/ `zoo` /*!40100 DEFAULT CHARACTER SET utf8mb4
COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;
USE `zoo`;
/*!50001 DROP VIEW IF EXISTS `v`*/;
/*!50001 CREATE VIEW `v` AS SELECT
 1 AS `id`*/;
CREATE TABLE `pet` (
  `id` bigint unsigned NOT NULL AUTO_INCREMENT /*!80023 INVISIBLE */,
  `name` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci DEFAULT (_utf8mb4'x'),
  `twice` int GENERATED ALWAYS AS ((length(`name`) * 2)) STORED,
  `timestamp` timestamp NULL DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `n` (`name` DESC) /*!80000 INVISIBLE */,
  CONSTRAINT `pet_chk_1` CHECK ((`name` <> _utf8mb4''))
) /*!50100 TABLESPACE `innodb_system` */ ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4;
set autocommit=0;
INSERT  IGNORE INTO `pet` (`id`, `name`, `timestamp`) VALUES (1,_binary 'Bo;\n','2004-02-29 12:00:00'),(2,'O\'Malley',NULL);
commit;
/*!80002 ANALYZE TABLE `pet` UPDATE HISTOGRAM ON `name` WITH 8 BUCKETS */;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50013 DEFINER=`root`@`localhost` SQL SECURITY DEFINER */
/*!50001 VIEW `v` AS select replace(`pet`.`name`,';','insert into') AS `id` from `pet` */;
SET @@SESSION.SQL_LOG_BIN = @MYSQLDUMP_TEMP_LOG_BIN;
/*!40103 SET TIME_ZONE=@OLD_TIME_ZONE */;
-- Dump completed on 2025-01-01 12:00:00
"""

MARIADB_DUMP_11 = r"""/*M!999999\- enable the sandbox mode */ 
-- MariaDB dump 10.19-11.8.2-MariaDB, for debian-linux-gnu (x86_64)
/*!40103 SET @OLD_TIME_ZONE=@@TIME_ZONE */;
/*!40103 SET TIME_ZONE='+00:00' */;
/*M!100616 SET @OLD_NOTE_VERBOSITY=@@NOTE_VERBOSITY, NOTE_VERBOSITY=0 */;
CREATE TABLE `pet` (
  `id` int(11) NOT NULL,
  `name` varchar(20) /*M!100301 COMPRESSED*/ DEFAULT NULL,
  `timestamp` timestamp /* mariadb-5.3 */ NULL DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci `PAGE_COMPRESSED`='ON';
SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0;
INSERT INTO `pet` VALUES
(1,'Bo;\n','2004-02-29 12:00:00'),
(2,'O\'Malley',NULL);
COMMIT;
SET AUTOCOMMIT=@OLD_AUTOCOMMIT;
/*!40103 SET TIME_ZONE=@OLD_TIME_ZONE */;
-- Dump completed on 2026-01-01 12:00:00
"""

PHPMYADMIN = r"""-- phpMyAdmin SQL Dump
-- version 5.2.1

SET SQL_MODE = "NO_AUTO_VALUE_ON_ZERO";
START TRANSACTION;
SET time_zone = "+00:00";
/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
/*!40101 SET NAMES utf8mb4 */;

DELIMITER $$
--
-- Procedures
--
CREATE DEFINER=CURRENT_USER PROCEDURE `feed` (IN `n` INT)   BEGIN
  DELETE FROM pet; INSERT INTO pet VALUES (9, '$$', NULL);
END$$

DELIMITER ;

-- --------------------------------------------------------

CREATE TABLE `pet` (
  `id` int(11) NOT NULL COMMENT 'the pet''s number',
  `name` varchar(20) NOT NULL,
  `timestamp` timestamp NULL DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

TRUNCATE TABLE `pet`;
INSERT INTO `pet` (`id`, `name`, `timestamp`) VALUES
(2, 'O''Malley', NULL),
(1, 0x426f3b0a, '2004-02-29 12:00:00');

CREATE TABLE `v` (
`id` int(11)
,`name` varchar(20)
);
DROP TABLE IF EXISTS `v`;
CREATE ALGORITHM=UNDEFINED SQL SECURITY DEFINER VIEW `v`  AS SELECT `id`, `name` FROM `pet` ;

ALTER TABLE `pet`
  ADD PRIMARY KEY (`id`) USING BTREE,
  ADD UNIQUE KEY `name` (`name`);
ALTER TABLE `pet` ADD FULLTEXT KEY `words` (`name`);
ALTER TABLE `pet`
  MODIFY `id` int(11) NOT NULL AUTO_INCREMENT COMMENT 'the pet''s number', AUTO_INCREMENT=3;
ALTER TABLE `pet`
  ADD CONSTRAINT `self` FOREIGN KEY (`id`) REFERENCES `pet` (`id`) ON DELETE CASCADE;
COMMIT;

/*!40101 SET CHARACTER_SET_CLIENT=@OLD_CHARACTER_SET_CLIENT */;
"""

ADMINER = """-- Adminer 4.8.1 MySQL 8.0.33 dump

SET NAMES utf8;
SET time_zone = '+07:00';
SET foreign_key_checks = 0;
SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';

SET NAMES utf8mb4;

DROP VIEW IF EXISTS `v`;
CREATE TABLE `v` (`id` int);

DROP TABLE IF EXISTS `pet`;
CREATE TABLE `pet` (
  `id` bit(2) NOT NULL,
  `name` varchar(20) NOT NULL,
  `timestamp` timestamp NULL DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

INSERT INTO `pet` (`id`, `name`, `timestamp`) VALUES
(CONV('1', 2, 10) + 0,\tUNHEX('426F3B0A'),\t'2004-02-29 19:00:00'),
(CONV('10', 2, 10) + 0,\t'O\\'Malley',\tNULL);

DELIMITER ;;

CREATE TRIGGER `g` BEFORE INSERT ON `pet` FOR EACH ROW
SET NEW.name = upper(NEW.name);;

DELIMITER ;

DROP TABLE IF EXISTS `v`;
CREATE ALGORITHM=UNDEFINED SQL SECURITY DEFINER VIEW `v` AS select `pet`.`id` AS `id` from `pet`;

-- 2024-01-01 12:00:00
"""

HEIDISQL = r"""-- --------------------------------------------------------
-- Hôte:                         127.0.0.1
-- HeidiSQL Version:             12.1.0.6537
-- --------------------------------------------------------

/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
/*!40101 SET NAMES utf8 */;
/*!50503 SET NAMES utf8mb4 */;
/*!40103 SET @OLD_TIME_ZONE=@@TIME_ZONE */;
/*!40103 SET TIME_ZONE='+00:00' */;
/*!40014 SET @OLD_FOREIGN_KEY_CHECKS=@@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS=0 */;
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;

CREATE TABLE IF NOT EXISTS `pet` (
  `id` int NOT NULL,
  `name` varchar(20) NOT NULL,
  `timestamp` timestamp NULL DEFAULT NULL,
  PRIMARY KEY (`id`) USING BTREE
) ENGINE=InnoDB;

-- Dumping data for table zoo.pet: ~2 rows (approximately)
DELETE FROM `pet`;
/*!40000 ALTER TABLE `pet` DISABLE KEYS */;
REPLACE INTO `pet` (`id`, `name`, `timestamp`) VALUES
	(1, _binary 0x426F3B0A, '2004-02-29 12:00:00'),
	(2, 'O\'Malley', NULL);

CREATE TABLE `v` (
	`name` VARCHAR(1) NOT NULL COLLATE 'utf8mb4_general_ci'
) ENGINE=MyISAM;

SET @OLDTMP_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_BACKSLASH_ESCAPES';
DELIMITER //
CREATE TRIGGER `g` BEFORE UPDATE ON `pet` FOR EACH ROW BEGIN
  SET NEW.name = '\';
END//
DELIMITER ;
SET SQL_MODE=@OLDTMP_SQL_MODE;

DROP TABLE IF EXISTS `v`;
CREATE ALGORITHM=UNDEFINED SQL SECURITY DEFINER VIEW `v` AS SELECT name FROM pet
;

/*!40103 SET TIME_ZONE=IFNULL(@OLD_TIME_ZONE, 'system') */;
/*!40101 SET SQL_MODE=IFNULL(@OLD_SQL_MODE, '') */;
/*!40014 SET FOREIGN_KEY_CHECKS=IF(@OLD_FOREIGN_KEY_CHECKS IS NULL, 1, @OLD_FOREIGN_KEY_CHECKS) */;
/*!40101 SET CHARACTER_SET_CLIENT=@OLD_CHARACTER_SET_CLIENT */;
"""

BY_HAND = """/* pets; all of them */ set time_zone='+00:00';;
create /* a */ table Pet ( -- it's a table
  ID integer primary key, # "the key"
  Name varchar(20), `timestamp` timestamp null
);
insert low_priority Pet(name,id)value("O'Malley",2);
Insert -- why
  Into Pet /* ) */ ( `TIMESTAMP` , Id , NAME ) Values /* ( */
  ( '2004-2-29 12:0:0' , -- (3),
    1 , 'Bo;
' ) ;
"""

PETS = [[1, "Bo;\n", "2004-02-29T12:00:00Z"], [2, "O'Malley", None]]
# Each sample, and whether it can show that it is whole.
SAMPLES = {
    "mysqldump 4.0": (MYSQLDUMP_4_0, None),
    "mysqldump 2009": (MYSQLDUMP_2009, True),
    "mysqldump 9": (MYSQLDUMP_9, True),
    "mariadb-dump 11": (MARIADB_DUMP_11, True),
    "first sandbox line": (MARIADB_DUMP_11.replace("/*M!999999", "/*!999999"), True),
    "phpMyAdmin": (PHPMYADMIN, True),
    "Adminer": (ADMINER, None),
    "HeidiSQL": (HEIDISQL, True),
    "by hand": (BY_HAND, None),
}
SAVED = {
    "as written": lambda sql: sql,
    "by Notepad": lambda sql: "\ufeff" + sql.replace("\n", "\r\n").rstrip(),
    "by copy /a": lambda sql: sql.replace("\n", "\r\n") + "\x1a",
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("tool", SAMPLES)
def test_every_tool_gives_the_same_rows(tool, saved):
    sql, is_whole = SAMPLES[tool]
    assert rows_in(SAVED[saved](sql)) == PETS
    assert read_chunks([SAVED[saved](sql).encode()])[1] is is_whole


@pytest.mark.parametrize("sql", [PHPMYADMIN, ADMINER, HEIDISQL, BY_HAND], ids=lambda sql: sql[:12])
def test_mariadb_reads_the_samples_alike(sql, mariadb):
    assert_reads_as_mariadb_does(mariadb, sql)


@pytest.mark.parametrize("tool", SAMPLES)
def test_a_chunk_may_end_anywhere(tool):
    # The reader takes its first 4 kB at once, to tell what kind of file it has.
    padding, sql = b"#" * 4096 + b"\n", SAMPLES[tool][0].encode()
    whole = read_chunks([sql])
    for size in (1, 2, 3, 7, 64):
        assert read_chunks([padding, *in_chunks(sql, size)], batch_bytes=size) == whole
    for place in range(1, len(sql), 1 if tool == "by hand" else 23):
        assert read_chunks([padding, sql[:place], sql[place:]]) == whole


def test_a_table_that_phpmyadmin_failed_to_read_is_missing_rows():
    failure = "-- Error reading data for table zoo.toy: #1194 - Table 'toy' is marked as crashed\n"
    sql = PHPMYADMIN.replace("COMMIT;", f"{failure}COMMIT;")
    assert "marked as crashed" in refusal(sql)
    assert rows_in(sql, allow_incomplete=True) == PETS


def test_a_program_is_split_from_the_rows_after_it_as_the_client_does(mariadb):
    sql = r"""SET sql_mode='NO_BACKSLASH_ESCAPES';
        CREATE TABLE t (v text);
        CREATE FUNCTION f() RETURNS text RETURN '\';
        INSERT INTO t VALUES ('kept');
        CREATE FUNCTION g() RETURNS text RETURN '\';
        INSERT INTO t VALUES ('a\n');
    """
    assert assert_reads_as_mariadb_does(mariadb, sql)["t"].rows == [["kept"], ["a\\n"]]


OBJECTS = r"""
CREATE TABLE `a b` (
  id int AUTO_INCREMENT PRIMARY KEY, secret int INVISIBLE DEFAULT 4, twice int AS (secret * 2),
  u uuid, i inet6, g geometry, j json, `é\x` text
);
CREATE TABLE empty (id int) WITH SYSTEM VERSIONING;
INSERT INTO `a b` (secret, u, i, g, j, `é\x`) VALUES
  (1, uuid(), '2001:db8::1', point(1, 2), '{"a": "\\"é"}', 'x'), (NULL, NULL, NULL, NULL, NULL, '');
CREATE SEQUENCE s;
CREATE VIEW v AS SELECT id FROM `a b`;
DELIMITER //
CREATE TRIGGER g AFTER INSERT ON `a b` FOR EACH ROW BEGIN INSERT INTO empty VALUES (1); END//
CREATE PROCEDURE p() BEGIN /* it's */ DELETE FROM empty; INSERT INTO empty VALUES (';;'); END//
CREATE FUNCTION f() RETURNS int RETURN 1//
CREATE EVENT e ON SCHEDULE EVERY 1 YEAR DISABLE DO INSERT INTO empty VALUES (2)//
"""


@pytest.mark.parametrize(
    "options",
    [
        "--routines --events --add-drop-trigger",
        "--databases --add-drop-database --no-autocommit --flush-privileges",
        "--compact --hex-blob --complete-insert --replace",
        "--compatible=ansi --skip-extended-insert --insert-ignore",
        "--compatible=mysql40 --skip-quote-names --delayed-insert",
        "--default-character-set=latin1 --skip-comments",
    ],
)
def test_mariadb_dump_of_every_kind_of_object(options, mariadb):
    mariadb.restore(OBJECTS.encode())
    assert_holds_the_tables_of(mariadb, mariadb.dump(*options.split()))


def test_a_dump_without_rows_gives_typed_empty_tables(mariadb, tmp_path):
    mariadb.restore(OBJECTS.encode())
    report = sqlnorm.check(write_sql(tmp_path, mariadb.dump("--no-data", "--routines")))
    assert {table.name: table.rows for table in report.tables} == {"a b": 0, "empty": 0}
    assert report.sources[0].complete
    assert {("view", "v"), ("trigger", "g")} <= {(each.kind, each.name) for each in report.left_out}


TWO_DATABASES = """
USE a
CREATE TABLE t (v int);
CREATE TABLE b.t (v text);
CREATE TABLE T (v date);
INSERT INTO t VALUES (1);
INSERT INTO `b` . `t` VALUES ('x');
INSERT INTO T VALUES (NULL);
USE `b`;
INSERT INTO t VALUES ('y');
"""


def test_tables_of_one_name_stay_apart(tmp_path):
    out = tmp_path / "out"
    report = sqlnorm.convert(
        write_sql(tmp_path, TWO_DATABASES), output=out, to="csv", compress="none"
    )
    written = [(out / table.files[0].path).read_text() for table in report.tables]
    assert written == ["v\n1\n", "v\nx\ny\n", "v\n\n"]
    assert rows_in(TWO_DATABASES, table="b.t") == [["x"], ["y"]]


def test_one_definition_does_not_gather_the_rows_of_two_databases():
    sql = "CREATE TABLE t (v int); INSERT INTO a.t VALUES (1);"
    assert rows_in(sql) == [[1]]
    assert "no CREATE TABLE" in refusal(sql + "INSERT INTO b.t VALUES (2);")


@pytest.mark.parametrize("name", ["Chinook_MySql.sql.gz", "world.sql.gz", "world-phpmyadmin.sql"])
def test_public_dumps(name, shared, mariadb, second_mariadb, postgres, tmp_path):
    dump = shared / "corpus/other" / name
    # The server must restore them into this test's database, not into their own.
    own = (b"CREATE DATABASE", b"DROP DATABASE", b"USE ", b"CREATE SCHEMA", b"DROP SCHEMA")
    lines = plain_bytes(dump).splitlines(keepends=True)
    mariadb.restore(b"".join(line for line in lines if not line.startswith(own)))
    report = assert_every_output_holds(dump, mariadb, second_mariadb, postgres, tmp_path, level=0)
    assert len(report.tables) == len(mariadb.query("SHOW TABLES"))


def test_a_public_mydumper_folder(shared, mariadb):
    folder = shared / "corpus/other/mydumper"
    for path in sorted(folder.glob("*.*.sql"), key=lambda path: "-schema" not in path.name):
        mariadb.restore(path)
    assert_holds_the_tables_of(mariadb, folder)


_START = "/*!40101 SET NAMES binary*/;\n/*!40014 SET FOREIGN_KEY_CHECKS=0*/;\n"
_ROWS = _START + "/*!40103 SET TIME_ZONE='+00:00' */;\nINSERT INTO `pet` VALUES\n"
MYDUMPER = {
    "metadata": (
        "# Started dump at: 2025-01-01 12:00:00\n[config]\nquote_character = BACKTICK\n\n"
        "[`zoo`.`pet`]\nreal_table_name=pet\nrows = 2\n\n# Finished dump at: 2025-01-01 12:00:01\n"
    ),
    "zoo-schema-create.sql": "CREATE DATABASE `zoo` /*!40100 DEFAULT CHARACTER SET latin1 */;\n",
    "zoo.pet-schema.sql": _START
    + "CREATE TABLE `pet` (`id` int, `name` json, `timestamp` timestamp NULL);\n",
    "zoo.pet.9.sql": _ROWS + '(1,CONVERT("Bo;\\n" USING UTF8MB4),"2004-02-29 12:00:00");\n',
    "zoo.pet.10.sql.gz": _ROWS + '(2,"O\\\'Malley",NULL)\n;\n',
    "zoo.pet.11.sql": "",
    "zoo.pet.12.sql.gz": "",
    "zoo.pet-schema-triggers.sql": (
        "SET @PREV_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT;\n"
        "CREATE DEFINER=`a`@`%` TRIGGER g AFTER INSERT ON pet FOR EACH ROW BEGIN\n"
        "SET @n = 1; \nINSERT INTO pet VALUES (3,NULL,NULL); \nEND;\n"
        "SET character_set_client = @PREV_CHARACTER_SET_CLIENT;\n"
    ),
    "zoo.v-schema.sql": "CREATE TABLE IF NOT EXISTS `v`(\n`id` int\n) ENGINE=MEMORY;\n",
    "zoo.v-schema-view.sql": "DROP TABLE IF EXISTS `v`;\nCREATE VIEW `v` AS select 1 AS `id`;\n",
    "zoo-schema-post.sql": "CREATE PROCEDURE `p`()\nBEGIN\nSELECT 1; \nDELETE FROM pet; \nEND;\n",
}


def mydumper_folder(folder, changes=()):
    for name, text in (MYDUMPER | dict(changes)).items():
        if text is not None:
            data = text.encode()
            write_sql(folder, gzip.compress(data) if name.endswith(".gz") else data, name)
    return folder


def test_a_mydumper_folder_is_one_dump(tmp_path):
    assert tables_in(mydumper_folder(tmp_path)) == {"pet": (["id", "name", "timestamp"], PETS)}
    assert sqlnorm.check(tmp_path).sources[0].complete


OLD_METADATA = "Started dump at: 2022-01-01 12:00:00\nFinished dump at: 2022-01-01 12:00:01\n"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"metadata": None, "metadata.partial": "Started dump at: 1"}, "not say that it finished"),
        ({"zoo.pet.9.sql": None}, "`pet` has 1 of the 2 rows"),
        ({"metadata": OLD_METADATA, "zoo.pet-metadata": "3"}, "`pet` has 2 of the 3 rows"),
        ({"zoo.pet.9.sql": _ROWS + '(1,"a",NULL),\n'}, "zoo.pet.9.sql is incomplete"),
        ({"zoo.pet.9.sql": "LOAD DATA LOCAL INFILE 'zoo.pet.9.dat' INTO TABLE pet;\n"}, "LOAD"),
        ({"zoo.pet-schema.sql": None}, "no CREATE TABLE for `pet`"),
    ],
)
def test_a_mydumper_folder_that_lacks_rows_is_refused(changes, cause, tmp_path):
    assert cause in refusal(mydumper_folder(tmp_path, changes))
