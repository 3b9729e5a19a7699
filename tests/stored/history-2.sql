BEGIN TRANSACTION;
CREATE TABLE catalogues (name TEXT PRIMARY KEY, profile TEXT NOT NULL, next_id INTEGER NOT NULL, groups TEXT NOT NULL);
INSERT INTO "catalogues" VALUES('home','{"projection":"home","move_cost":3.5,"delay_s":30.0,"min_scene_s":10.0,"dimensions":24,"features":"encoder","search":"means","closeness_cost":0.0,"shares":"all","rule":"distinct","distinct_bits":0.22,"minor_bits":0.3,"other_weight":1.0,"weights":{"noise":0.3}}',5,'[]');
CREATE TABLE categories (
    catalogue TEXT NOT NULL, id INTEGER NOT NULL, name TEXT NOT NULL, effects TEXT NOT NULL, scenes INTEGER NOT NULL,
    pinned INTEGER NOT NULL, merged_into INTEGER, makeup BLOB, PRIMARY KEY (catalogue, id));
INSERT INTO "categories" VALUES('home',1,'radio','{"music":0.993}',2,1,NULL,NULL);
INSERT INTO "categories" VALUES('home',2,'siren','{"siren":0.9639,"music":0.0157,"noise":0.0147}',1,0,NULL,NULL);
INSERT INTO "categories" VALUES('home',3,'noise','{"noise":0.9882}',0,0,NULL,NULL);
INSERT INTO "categories" VALUES('home',4,'alarm + smoke_alarm','{"noise":0.6871,"alarm":0.1925,"smoke_alarm":0.1634}',1,0,NULL,NULL);
CREATE TABLE logs (
    stream TEXT NOT NULL, name TEXT NOT NULL, digest TEXT NOT NULL, end REAL NOT NULL,
    PRIMARY KEY (stream, name, digest));
INSERT INTO "logs" VALUES('stdin','2027-01-04.csv','e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855',1799107200.0);
CREATE TABLE retention (stream TEXT PRIMARY KEY, state TEXT NOT NULL);
INSERT INTO "retention" VALUES('stdin','{"read_unix":1799067600.0,"days":3650.0,"first_row":0,"jumps":[],"misdated":[]}');
CREATE TABLE spans (
    id INTEGER PRIMARY KEY, stream TEXT NOT NULL, kind TEXT NOT NULL, start REAL NOT NULL, end REAL NOT NULL,
    label TEXT NOT NULL, confidence REAL, catalogue TEXT NOT NULL, category INTEGER, category_name TEXT,
    effects TEXT NOT NULL, typical REAL, unusual INTEGER NOT NULL, loudness TEXT, makeup BLOB);
INSERT INTO "spans" VALUES(1,'stdin','effect',1799067495.716,1799067515.716,'music',0.99996,'home',NULL,NULL,'{}',NULL,0,NULL,NULL);
INSERT INTO "spans" VALUES(2,'stdin','scene',1799067495.716,1799067515.716,'',NULL,'home',1,'music','{"music":0.9946}',1799067507.966,0,NULL,NULL);
INSERT INTO "spans" VALUES(3,'stdin','effect',1799067516.216,1799067535.716,'siren',0.99802,'home',1,'music','{}',NULL,0,NULL,NULL);
INSERT INTO "spans" VALUES(4,'stdin','effect',1799067535.716,1799067575.716,'noise',0.99232,'home',2,'siren','{}',NULL,0,NULL,NULL);
INSERT INTO "spans" VALUES(5,'stdin','scene',1799067515.716,1799067535.716,'',NULL,'home',2,'siren','{"siren":0.9639,"music":0.0157,"noise":0.0147}',1799067528.466,1,NULL,NULL);
INSERT INTO "spans" VALUES(6,'stdin','dead_air',1799067535.716,1799067555.716,'dead air',NULL,'home',NULL,NULL,'{}',NULL,0,NULL,NULL);
INSERT INTO "spans" VALUES(7,'stdin','effect',1799067555.716,1799067574.216,'alarm',0.65646,'home',3,'noise','{}',NULL,0,NULL,NULL);
INSERT INTO "spans" VALUES(8,'stdin','effect',1799067555.716,1799067574.216,'smoke_alarm',0.5035,'home',3,'noise','{}',NULL,0,NULL,NULL);
INSERT INTO "spans" VALUES(9,'stdin','scene',1799067535.716,1799067575.716,'',NULL,'home',4,'alarm + smoke_alarm','{"noise":0.6871,"alarm":0.1925,"smoke_alarm":0.1634}',1799067571.466,1,NULL,NULL);
INSERT INTO "spans" VALUES(10,'stdin','effect',1799067576.216,1799067595.716,'music',0.99997,'home',4,'alarm + smoke_alarm','{}',NULL,0,NULL,NULL);
INSERT INTO "spans" VALUES(11,'stdin','scene',1799067575.716,1799067595.716,'',NULL,'home',1,'music','{"music":0.9914}',1799067587.966,0,NULL,NULL);
CREATE INDEX long_spans ON spans (end) WHERE end - start > 3600;
CREATE INDEX spans_by_end ON spans (end);
CREATE INDEX scenes ON spans (catalogue, id) WHERE kind = 'scene'
;
COMMIT;
PRAGMA user_version = 2;
