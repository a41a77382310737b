//! Parses Ladybug DDL into a schema. Statements that define no table are skipped.

use indexmap::IndexMap;

use super::tokens::{DdlTokenKind, Token, create_ddl_error, tokenize};
use crate::error::{Error, Result};
use crate::schema::{NodeType, Properties, RelationshipType, Schema};
use crate::text::LetterCase;

const MULTIPLICITIES: [&str; 4] = ["MANY_MANY", "MANY_ONE", "ONE_MANY", "ONE_ONE"];

struct GraphTable {
    name: String,
    line: usize,
    /// Unknown for a table that is made from a query.
    properties: Option<Properties>,
    /// Empty for a node table.
    endpoints: Vec<(String, String)>,
}

/// By name in lower case, since Ladybug's names ignore case.
type Tables = IndexMap<String, GraphTable>;

pub(crate) fn parse_schema_ddl(ddl: &str) -> Result<Schema> {
    let tokens = tokenize(ddl)?;
    let mut reader = DdlParser { rest: &tokens, line: 1 };
    let mut tables = Tables::new();
    while !reader.rest.is_empty() {
        if reader.consume_sequence("CREATE NODE TABLE") {
            reader.parse_create_table(&mut tables, true)?;
        } else if reader.consume_sequence("CREATE REL TABLE") {
            reader.parse_create_table(&mut tables, false)?;
        } else if reader.consume_sequence("ALTER TABLE") {
            reader.parse_alter_table(&mut tables)?;
        } else if reader.consume_sequence("DROP TABLE") {
            reader.consume_sequence("IF EXISTS");
            tables.shift_remove(&reader.parse_name()?.to_lower_case());
        } else if reader.consume_sequence("CREATE TABLE")
            || reader.consume_sequence("CREATE NODE")
            || reader.consume_sequence("CREATE REL")
        {
            return Err(reader.new_expected_error("`CREATE NODE TABLE` or `CREATE REL TABLE`"));
        } else {
            reader.consume_tokens(1);
        }
    }
    if tables.is_empty() && !tokens.is_empty() {
        return Err(Error::config("The schema has no `CREATE NODE TABLE`. Pass Ladybug DDL or a schema object."));
    }
    build_schema(&tables)
}

fn build_schema(tables: &Tables) -> Result<Schema> {
    let mut schema = Schema::default();
    for table in tables.values() {
        let (name, properties) = (&table.name, &table.properties);
        if table.endpoints.is_empty() {
            schema.nodes.push(NodeType { label: name.clone(), properties: properties.clone(), ..NodeType::default() });
        }
        let label = |end: &String| {
            let node = tables.get(&end.to_lower_case()).filter(|node| node.endpoints.is_empty());
            let missing =
                || create_ddl_error(table.line, &format!("`{name}` joins `{end}`, which is not a node table"));
            node.map(|node| node.name.clone()).ok_or_else(missing)
        };
        for (from, to) in &table.endpoints {
            let (from, to) = (label(from)?, label(to)?);
            schema.relationships.push(RelationshipType {
                name: name.clone(),
                from,
                to,
                properties: properties.clone(),
            });
        }
    }
    Ok(schema)
}

struct DdlParser<'a> {
    rest: &'a [Token<'a>],
    /// The line of the last consumed token.
    line: usize,
}

impl<'a> DdlParser<'a> {
    fn consume_tokens(&mut self, count: usize) -> &'a [Token<'a>] {
        let (consumed, rest) = self.rest.split_at(count);
        self.line = consumed.last().map_or(self.line, |token| token.line);
        self.rest = rest;
        consumed
    }

    fn is_at(&self, words: &str) -> bool {
        words.split(' ').enumerate().all(|(index, word)| self.rest.get(index).is_some_and(|token| token.is(word)))
    }

    fn consume_sequence(&mut self, words: &str) -> bool {
        self.is_at(words) && !self.consume_tokens(words.split(' ').count()).is_empty()
    }

    fn new_expected_error(&self, expectation: &str) -> Error {
        match self.rest.first() {
            Some(token) if token.kind != DdlTokenKind::String => {
                create_ddl_error(token.line, &format!("expected {expectation} but found `{}`", token.text))
            }
            next => create_ddl_error(next.map_or(self.line, |token| token.line), &format!("expected {expectation}")),
        }
    }

    fn expect_token(&mut self, word: &str) -> Result<()> {
        if self.consume_sequence(word) { Ok(()) } else { Err(self.new_expected_error(&format!("`{word}`"))) }
    }

    fn parse_name(&mut self) -> Result<String> {
        let name = self.rest.first().and_then(Token::read_name).ok_or_else(|| self.new_expected_error("a name"))?;
        self.consume_tokens(1);
        Ok(name)
    }

    /// Consumes tokens up to the first top-level one that `ends` accepts or that closes a list or statement.
    fn take_until(&mut self, ends: &dyn Fn(&Token) -> bool) -> &'a [Token<'a>] {
        let mut depth = 0;
        let length = self.rest.iter().position(|token| {
            let stops = token.is(";") || (depth == 0 && ends(token));
            depth += token.get_depth_change();
            stops || depth < 0
        });
        self.consume_tokens(length.unwrap_or(self.rest.len()))
    }

    fn parse_create_table(&mut self, tables: &mut Tables, is_node: bool) -> Result<()> {
        let line = self.line;
        if !self.is_at("GROUP (") {
            self.consume_sequence("GROUP");
        }
        let may_exist = self.consume_sequence("IF NOT EXISTS");
        let mut table = GraphTable { name: self.parse_name()?, line, properties: None, endpoints: Vec::new() };
        let mut properties = Properties::new();
        if !(is_node && self.is_at("AS")) {
            self.expect_token("(")?;
            while !self.consume_sequence(")") {
                self.parse_table_item(&mut table, &mut properties, is_node)?;
                if !self.consume_sequence(",") && !self.is_at(")") {
                    return Err(self.new_expected_error("`,` or `)`"));
                }
            }
        }
        table.properties = (!self.consume_sequence("AS")).then_some(properties);
        if !is_node && table.endpoints.is_empty() {
            return Err(create_ddl_error(line, &format!("`{}` has no `FROM … TO …`", table.name)));
        }
        let key = table.name.to_lower_case();
        if tables.contains_key(&key) && !may_exist {
            return Err(create_ddl_error(line, &format!("`{}` is defined twice", table.name)));
        }
        tables.entry(key).or_insert(table);
        Ok(())
    }

    fn parse_table_item(&mut self, table: &mut GraphTable, properties: &mut Properties, is_node: bool) -> Result<()> {
        if self.consume_sequence("PRIMARY KEY (") {
            self.take_until(&|_| false);
            self.expect_token(")")
        } else if !is_node && self.consume_sequence("FROM") {
            table.endpoints.push(self.parse_name_pair()?);
            self.eat_multiplicity();
            Ok(())
        } else if !is_node && self.eat_multiplicity() {
            Ok(())
        } else {
            self.parse_property(properties)
        }
    }

    fn eat_multiplicity(&mut self) -> bool {
        MULTIPLICITIES.iter().any(|word| self.consume_sequence(word))
    }

    fn parse_name_pair(&mut self) -> Result<(String, String)> {
        let from = self.parse_name()?;
        self.expect_token("TO")?;
        Ok((from, self.parse_name()?))
    }

    fn parse_property(&mut self, properties: &mut Properties) -> Result<()> {
        let name = self.parse_name()?;
        let mut data_type =
            self.parse_name().map_err(|_| self.new_expected_error(&format!("the type of `{name}`")))?.to_upper_case();
        data_type += &format_type_arguments(self.take_until(&|token| token.get_depth_change() == 0));
        if self.consume_sequence("DEFAULT") {
            self.take_until(&|token| [",", "CREATE", "ALTER", "DROP"].iter().any(|end| token.is(end)));
        }
        self.consume_sequence("PRIMARY KEY");
        properties.insert(name, data_type);
        Ok(())
    }

    fn parse_alter_table(&mut self, tables: &mut Tables) -> Result<()> {
        let name = self.parse_name()?;
        let key = name.to_lower_case();
        let table =
            tables.get_mut(&key).ok_or_else(|| create_ddl_error(self.line, &format!("`{name}` is not defined yet")))?;
        let mut unknown = Properties::new();
        let properties = table.properties.as_mut().unwrap_or(&mut unknown);
        if self.consume_sequence("RENAME TO") {
            table.name = self.parse_name()?;
            let renamed = table.name.clone();
            for (_, mut table) in std::mem::take(tables) {
                let ends = table.endpoints.iter_mut().flat_map(|(from, to)| [from, to]);
                ends.filter(|end| end.to_lower_case() == key).for_each(|end| end.clone_from(&renamed));
                tables.insert(table.name.to_lower_case(), table);
            }
        } else if self.consume_sequence("RENAME") {
            let (old, new) = self.parse_name_pair()?;
            let rename = |name: String| if name.eq_ignore_ascii_case(&old) { new.clone() } else { name };
            *properties = std::mem::take(properties).into_iter().map(|(name, kind)| (rename(name), kind)).collect();
        } else if self.consume_sequence("ADD") {
            self.consume_sequence("IF NOT EXISTS");
            if !self.consume_sequence("FROM") {
                return self.parse_property(properties);
            }
            let ends = self.parse_name_pair()?;
            table.endpoints.retain(|other| !are_endpoints_equal(other, &ends));
            table.endpoints.push(ends);
        } else if self.consume_sequence("DROP") {
            self.consume_sequence("IF EXISTS");
            if self.consume_sequence("FROM") {
                let ends = self.parse_name_pair()?;
                table.endpoints.retain(|other| !are_endpoints_equal(other, &ends));
                if table.endpoints.is_empty() {
                    tables.shift_remove(&key);
                }
            } else {
                let dropped = self.parse_name()?;
                properties.retain(|name, _| !name.eq_ignore_ascii_case(&dropped));
            }
        }
        Ok(())
    }
}

fn are_endpoints_equal(one: &(String, String), other: &(String, String)) -> bool {
    one.0.eq_ignore_ascii_case(&other.0) && one.1.eq_ignore_ascii_case(&other.1)
}

/// Formats a type's arguments as the engine prints them: type names in upper case, field names unchanged.
fn format_type_arguments(tokens: &[Token]) -> String {
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        let is_field_name = token.kind != DdlTokenKind::Punctuation
            && tokens.get(index + 1).is_some_and(|next| next.kind == DdlTokenKind::Word);
        text += &if is_field_name { token.text.to_owned() } else { token.text.to_upper_case() };
        if is_field_name || token.is(",") {
            text.push(' ');
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn parses_handwritten_ddl() {
        let ddl = "\u{feff}// People\r\ncreate node table `Odd``One` (id serial primary key, tags String[],\r\n\
            home struct(zipCode int32, at decimal(9,2)[]) DEFAULT {zipCode: 1, at: []}, note STRING DEFAULT 'a;\\'b');\r\n\
            CREATE NODE TABLE IF NOT EXISTS City(name STRING, PRIMARY KEY (name))\r\n\
            /* no semicolon */ CREATE REL TABLE GROUP near(FROM city TO `odd``one`, FROM City TO City, km DOUBLE, MANY_one);\
            COPY City FROM 'CREATE NODE TABLE.csv';";
        let home = "STRUCT(zipCode INT32, at DECIMAL(9, 2)[])";
        let expected = json!({
            "nodes": [
                { "label": "Odd`One", "properties": { "id": "SERIAL", "tags": "STRING[]", "home": home, "note": "STRING" } },
                { "label": "City", "properties": { "name": "STRING" } },
            ],
            "relationships": [
                { "type": "near", "from": "City", "to": "Odd`One", "properties": { "km": "DOUBLE" } },
                { "type": "near", "from": "City", "to": "City", "properties": { "km": "DOUBLE" } },
            ],
        });
        assert_eq!(json!(parse_schema_ddl(ddl).unwrap()), expected);
    }

    #[test]
    fn applies_alter_and_drop_statements() {
        let ddl = "CREATE NODE TABLE A(id INT64 PRIMARY KEY, old STRING, gone DATE);
            CREATE NODE TABLE B AS MATCH (a:A) RETURN a.*; CREATE NODE TABLE C(id INT64 PRIMARY KEY); DROP TABLE c;
            CREATE REL TABLE R(FROM A TO A); ALTER TABLE R ADD FROM A TO B; ALTER TABLE R DROP FROM a TO a;
            ALTER TABLE A RENAME old TO new; ALTER TABLE A DROP IF EXISTS gone; ALTER TABLE A ADD age INT8 DEFAULT 3;
            ALTER TABLE a RENAME TO Z;";
        let expected = json!({
            "nodes": [{ "label": "Z", "properties": { "id": "INT64", "new": "STRING", "age": "INT8" } }, { "label": "B" }],
            "relationships": [{ "type": "R", "from": "Z", "to": "B", "properties": {} }],
        });
        assert_eq!(json!(parse_schema_ddl(ddl).unwrap()), expected);
    }

    #[test]
    fn parse_error_reports_line_number() {
        for (table, problem) in [
            ("CREATE NODE TABLE B(id INT64 name STRING)", "expected `,` or `)` but found `name`"),
            ("CREATE NODE TABLE B(id, PRIMARY KEY(id))", "expected the type of `id` but found `,`"),
            ("CREATE NODE TABLE B(id STRUCT(a INT64", "expected `,` or `)`"),
            ("CREATE REL TABLE R(since DATE)", "`R` has no `FROM … TO …`"),
            ("CREATE REL TABLE R(FROM A TO Nobody)", "`R` joins `Nobody`, which is not a node table"),
            ("CREATE NODE TABLE a(id INT64)", "`a` is defined twice"),
            ("CREATE TABLE B(id INT)", "expected `CREATE NODE TABLE` or `CREATE REL TABLE` but found `B`"),
            ("CREATE NODE TABLE `B(id INT64)", "a quote or comment is never closed"),
        ] {
            let error =
                parse_schema_ddl(&format!("CREATE NODE TABLE A(id INT64 PRIMARY KEY);\r\n\r\n{table}")).unwrap_err();
            assert_eq!(error.message, format!("The schema cannot be read at line 3: {problem}."));
        }
    }
}
