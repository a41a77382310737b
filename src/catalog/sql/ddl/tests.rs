use super::parse_schema_ddl;
use crate::dialect::Dialect::{self, Duckdb, Mysql, Postgres, Sqlite};
use crate::schema::Table;

fn format_table(table: &Table) -> String {
    let mut parts = Vec::new();
    for column in &table.columns {
        let mut words = vec![column.name.clone(), column.data_type.clone()];
        words.extend(column.not_null.then(|| "!".into()));
        words.extend((!column.labels.is_empty()).then(|| format!("{{{}}}", column.labels.join("|"))));
        words.extend((!column.reads.is_empty()).then(|| format!("<{}>", column.reads.join(" "))));
        words.extend(column.comment.as_ref().map(|comment| format!("/{comment}/")));
        words.retain(|word| !word.is_empty());
        parts.push(words.join(" "));
    }
    parts.extend((!table.primary_key.is_empty()).then(|| format!("PK {}", table.primary_key.join("+"))));
    parts.extend(table.unique.iter().map(|key| format!("U {}", key.join("+"))));
    let keys = table.foreign_keys.iter();
    parts.extend(keys.map(|key| format!("{} > {}.{}", key.columns.join("+"), key.table, key.references.join("+"))));
    parts.extend(table.reads.as_ref().map(|reads| format!("reads {}", reads.join(" "))));
    parts.extend(table.comment.as_ref().map(|comment| format!("/{comment}/")));
    let schema = table.schema.as_ref().filter(|name| !matches!(name.as_str(), "public" | "main"));
    format!("{}{}({})", schema.map(|name| format!("{name}.")).unwrap_or_default(), table.name, parts.join(", "))
}

#[track_caller]
fn assert_shape(dialect: Dialect, ddl: &str, expected: &[&str]) {
    for ddl in [ddl.to_owned(), format!("\u{feff}{}", ddl.replace('\n', "\r\n"))] {
        assert_eq!(
            parse_schema_ddl(dialect, &ddl).unwrap().tables.iter().map(format_table).collect::<Vec<_>>(),
            expected
        );
    }
}

#[test]
fn names_are_folded_as_the_engine_folds_them() {
    let ddl = r#"CREATE TABLE Shop (ID int PRIMARY KEY, "Full ""Name""" text); CREATE TABLE B (s int REFERENCES SHOP)"#;
    assert_shape(Postgres, ddl, &[r#"shop(id integer !, Full "Name" text, PK id)"#, "b(s integer, s > shop.id)"]);
    assert_shape(Duckdb, ddl, &[r#"Shop(ID integer !, Full "Name" varchar, PK ID)"#, "B(s integer, s > Shop.ID)"]);
    assert_shape(Sqlite, ddl, &[r#"Shop(ID int, Full "Name" text, PK ID)"#, "B(s int, s > Shop.ID)"]);
}

#[test]
fn reads_pg_dump() {
    let ddl = r"\restrict abc
SET search_path = '';
ALTER TABLE ONLY public.film DROP CONSTRAINT film_pkey;
CREATE TYPE public.rating AS ENUM ('G', 'it''s');
CREATE DOMAIN public.year AS integer CONSTRAINT c CHECK (VALUE > 0);
CREATE FUNCTION public.f() RETURNS int AS $x$ CREATE TABLE no (a int); $x$ LANGUAGE sql;
CREATE FUNCTION g() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END;
CREATE TABLE public.film (id integer NOT NULL, made public.year, r public.rating DEFAULT 'G'::public.rating,
  at timestamp(3) with time zone, tags character varying(9)[], twice int GENERATED ALWAYS AS (id * 2) STORED);
ALTER TABLE public.film_id_seq OWNER TO me;
COPY public.film (id) FROM stdin;
1	it's; CREATE TABLE no (
\.
ALTER TABLE ONLY public.film ADD CONSTRAINT film_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX a ON public.film USING btree (made, r DESC);
CREATE UNIQUE INDEX b ON public.film (at) WHERE id > 1;
CREATE UNIQUE INDEX c ON public.film (lower(r));
COMMENT ON COLUMN public.film.made IS E'the\'year';
COMMENT ON TABLE public.film IS 'Films';";
    let film = "film(id integer !, made integer /the'year/, r rating {G|it's}, at timestamptz(3), tags varchar(9)[], \
        twice integer <id>, PK id, U made+r, /Films/)";
    assert_shape(Postgres, ddl, &[film]);
}

#[test]
fn reads_mysqldump() {
    let ddl = r"/*M!999999\- enable the sandbox mode */
/*!40101 SET NAMES utf8 */;
USE `shop`; # it's a comment
CREATE TABLE `a` (`id` int(10) unsigned NOT NULL AUTO_INCREMENT, `key` enum('x','y\'s') CHARACTER SET utf8 COMMENT 'k',
  b int, PRIMARY KEY (`id`), UNIQUE KEY `u` (`key`(3)), KEY `i` (`b`),
  CONSTRAINT `f` FOREIGN KEY (`b`) REFERENCES `b` (`id`) ON DELETE SET NULL) ENGINE=InnoDB COMMENT='As';
INSERT INTO a VALUES (1,'\';CREATE TABLE no (x int);');
/*!50001 CREATE VIEW `v` AS SELECT 1 AS `id` */;
DELIMITER $$
CREATE PROCEDURE p() BEGIN DROP TABLE a; END$$
DELIMITER ;
CREATE PROCEDURE q() BEGIN IF 1 THEN SELECT 1; END IF; BEGIN SELECT 2; END; DROP TABLE a; END;
CREATE TABLE b (id serial KEY);
/*!50001 DROP VIEW IF EXISTS `v`*/;
/*!50001 CREATE ALGORITHM=UNDEFINED */ /*!50013 DEFINER=`r`@`%` SQL SECURITY DEFINER */
/*!50001 VIEW `v` AS select `b`.`id` AS `id` from `b` */;";
    let a = "shop.a(id int unsigned !, key enum {x|y's} /k/, b int, PK id, U key, b > b.id, /As/)";
    assert_shape(Mysql, ddl, &[a, "shop.b(id bigint unsigned !, PK id)", "shop.v(id bigint unsigned, reads b)"]);
}

#[test]
fn reads_a_sqlite_dump() {
    let ddl = "PRAGMA foreign_keys=OFF;
CREATE TABLE [the posts] ( -- Articles
  id INTEGER PRIMARY KEY, key, -- a slug,
                               -- in lower case
  -- old TEXT,
  body TEXT -- Markdown
);
CREATE TABLE sqlite_sequence(name,seq);
INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table','s','s',0,'CREATE VIRTUAL TABLE s USING fts5(body, tokenize=''porter'')');
CREATE TABLE IF NOT EXISTS 's_data'(id INTEGER PRIMARY KEY, block BLOB);
CREATE TRIGGER t AFTER INSERT ON [the posts] BEGIN SELECT CASE WHEN 1 THEN 2 END; INSERT INTO s VALUES (new.body); END;
CREATE TABLE s_notes (a, b, PRIMARY KEY (a) FOREIGN KEY (b) REFERENCES gone (x)) WITHOUT ROWID";
    let posts = "the posts(id INTEGER !, key /a slug, in lower case/, body TEXT /Markdown/, PK id, /Articles/)";
    assert_shape(Sqlite, ddl, &[posts, "s(body <s>, s <rank>, rank <body>, reads the posts)", "s_notes(a !, b, PK a)"]);
}

#[test]
fn applies_migrations() {
    let ddl = r#"-- migrate:up
CREATE TYPE "Role" AS ENUM ('a', 'c');
CREATE TABLE people (id serial PRIMARY KEY, mail text UNIQUE, role "Role", old int);
CREATE TABLE posts (author int, editor int REFERENCES people (id));
CREATE TEMP TABLE scratch (a int);
CREATE TABLE gone (a int); CREATE VIEW over_gone AS SELECT a FROM gone;
-- migrate:down
DROP TABLE people;
-- migrate:up
DO $$ BEGIN
  ALTER TABLE posts ADD CONSTRAINT by FOREIGN KEY (author) REFERENCES people (id);
EXCEPTION WHEN duplicate_object THEN null; END $$;
CREATE VIEW names AS SELECT mail FROM people;
ALTER TABLE people RENAME TO users;
ALTER TABLE users RENAME id TO user_id;
ALTER TABLE users DROP COLUMN old, ADD COLUMN IF NOT EXISTS age int, ALTER age TYPE bigint USING 1, ALTER age SET NOT NULL,
  DROP CONSTRAINT people_mail_key;
ALTER TABLE posts DROP CONSTRAINT posts_editor_fkey;
ALTER TYPE "Role" ADD VALUE 'b' BEFORE 'c'; ALTER TYPE "Role" RENAME TO kind;
DROP TABLE gone CASCADE;"#;
    let users = "users(user_id integer !, mail text, role kind {a|b|c}, age bigint !, PK user_id)";
    let posts = "posts(author integer, editor integer, author > users.user_id)";
    assert_shape(Postgres, ddl, &[users, posts, "names(mail text, reads users)"]);

    let ddl = "CREATE TABLE a (x int, y int UNIQUE); CREATE TABLE c (p int, FOREIGN KEY (p) REFERENCES a (y));
        ALTER TABLE a CHANGE x z text NOT NULL AFTER y, ADD w int FIRST, DROP INDEX y; RENAME TABLE a TO b;
        ALTER TABLE c DROP FOREIGN KEY c_ibfk_1";
    assert_shape(Mysql, ddl, &["b(w int, y int, z text !)", "c(p int)"]);

    let ddl = "CREATE TABLE a (id PRIMARY KEY); CREATE TABLE b (a REFERENCES a);
        CREATE TABLE new_a (id PRIMARY KEY, n); DROP TABLE a; ALTER TABLE new_a RENAME TO a";
    assert_shape(Sqlite, ddl, &["b(a, a > a.id)", "a(id, n, PK id)"]);
}

#[test]
fn partitions_and_their_parent_read_each_other() {
    let ddl = "CREATE TABLE p (a int PRIMARY KEY) PARTITION BY LIST (a); CREATE TABLE p1 PARTITION OF p DEFAULT;
        ALTER TABLE p ADD b text";
    assert_shape(Postgres, ddl, &["p(a integer !, b text, PK a, reads p1)", "p1(a integer !, b text, PK a, reads p)"]);
}

#[test]
fn view_columns_are_complete_or_empty() {
    let view = |query: &str| {
        let tables =
            "CREATE TABLE t (a int, b text); CREATE TABLE u (a int, c date); CREATE FUNCTION f() RETURNS int AS ''";
        format_table(
            parse_schema_ddl(Postgres, &format!("{tables}; CREATE VIEW v {query}")).unwrap().tables.last().unwrap(),
        )
    };
    assert_eq!(view("AS SELECT * FROM t"), "v(a integer, b text, reads t)");
    assert_eq!(
        view("AS SELECT x.*, c d, count(*) FROM (t x JOIN u ON true)"),
        "v(a integer, b text, d date, count, reads t u)"
    );
    assert_eq!(view("(x, y) AS SELECT a + 1, a IS DISTINCT FROM 2 FROM t"), "v(x, y, reads t)");
    assert_eq!(view("AS SELECT a + 1 FROM t"), "v(reads t)");
    assert_eq!(view("AS SELECT * FROM t JOIN u USING (a)"), "v(reads t u)");
    assert_eq!(view("AS WITH t AS (SELECT c FROM u) SELECT * FROM t"), "v(reads t u)");
    assert_eq!(view("AS SELECT f() AS x"), "v(x)");
    assert_eq!(view("AS SELECT attname FROM pg_stats"), "v(attname)");
}

#[test]
fn tables_need_no_semicolon_between_them() {
    assert_shape(
        Sqlite,
        "CREATE TABLE a (x)\nCREATE TABLE b (y,) CREATE TABLE c (z)\nALTER TABLE a ADD w",
        &["a(x, w)", "b(y)", "c(z)"],
    );
}

#[test]
fn parse_error_reports_line_number() {
    let error =
        |ddl: &str| parse_schema_ddl(Postgres, &format!("CREATE TABLE ok (a int);\n\n{ddl}")).unwrap_err().message;
    for (ddl, problem) in [
        ("CREATE TABLE t (a int;", "in table `t`, its `(` is never closed"),
        ("CREATE TABLE t (a int,\n, b int)", "in table `t`, a column's name is missing"),
        ("CREATE TABLE t (a)", "in table `t`, column `a` has no type"),
        ("CREATE TABLE `t` (a int)", "expected a name, but found ``` on line 3"),
        ("CREATE TABEL t (a int)", "expected TABLE before `t`, but found `TABEL`"),
        ("CREATE TABLE t (a text DEFAULT 'x);", "a quote or comment that opens here is never closed"),
        ("ALTER TABLE t ADD b int", "in table `t`, no statement before this one creates it"),
    ] {
        assert_eq!(error(ddl), format!("The schema cannot be read at line 3: {problem}."));
    }
    assert!(parse_schema_ddl(Sqlite, "schema.sql").unwrap_err().message.contains("no CREATE TABLE"));
}

proptest::proptest! {
    #[test]
    fn no_script_panics(word_indexes in proptest::collection::vec(0..1000_usize, 0..40)) {
        let words: Vec<&str> = "CREATE TABLE t|;CREATE VIEW v AS SELECT|;ALTER TABLE t|;CREATE VIRTUAL TABLE f USING|fts5|\
            (|)|,|;|t|a|é|int|*|.|'|\"|`|[|$$|$é$|E'|\\|/*|*/|/*!|--|\n|ADD|DROP|RENAME|TO|CHANGE|AFTER|FIRST|AS|FROM|LIKE|\
            PRIMARY KEY|REFERENCES|INHERITS|INHERIT|PARTITION OF|DELIMITER|BEGIN|END|DO|ENUM".split('|').collect();
        let script: Vec<&str> = word_indexes.iter().map(|index| words[index % words.len()]).collect();
        for dialect in [Sqlite, Postgres, Mysql, Duckdb] {
            for separator in [" ", ""] {
                let _ = parse_schema_ddl(dialect, &format!("CREATE TABLE t (a int); {}", script.join(separator)));
            }
        }
    }
}
