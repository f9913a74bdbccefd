//! Reads the modules of the library, and resolves each path in them to the module that it names.

use std::collections::{BTreeMap, BTreeSet};

use logos::Logos;

use crate::support::resolve_project_path;

/// The tokens of Rust that paths are made of. Comments and literals are skipped.
#[derive(Logos)]
#[logos(skip r"\s+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
#[logos(skip r#""([^"\\]|\\.|\\\n)*""#)]
#[logos(skip r#"r"[^"]*""#)]
#[logos(skip r##"r#"([^"]|"+[^"#])*"+#"##)]
#[logos(skip r"'([^'\\]|\\.)'")]
enum Token {
    #[regex(r"[A-Za-z0-9_]+|::|[[:punct:]&&[^_]]")]
    Code,
}

/// A module other than a test module.
pub struct Module {
    /// Whether its file is a `mod.rs`.
    pub is_directory: bool,
    /// Its tokens, without the items under `#[cfg(test)]`.
    pub tokens: Vec<String>,
    paths: Vec<Vec<String>>,
    /// The path of each name that a `use` declares.
    bindings: BTreeMap<String, Vec<String>>,
}

/// A path in the module `source` that names `item` of the module `target`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Import {
    pub source: String,
    pub target: String,
    /// Empty if the path names the module itself.
    pub item: String,
}

/// The modules by their path under `src`, such as `model/core/value`. The root is `""`.
#[derive(Default)]
pub struct Library {
    pub modules: BTreeMap<String, Module>,
}

impl Library {
    /// Reads `src/lib.rs`, and recursively the modules that it declares.
    pub fn read() -> Library {
        let mut library = Library::default();
        library.read_module(String::new());
        library
    }

    /// Every path that leads from one module to another.
    pub fn list_imports(&self) -> BTreeSet<Import> {
        let mut imports = BTreeSet::new();
        for (source, module) in &self.modules {
            for (target, item) in module.paths.iter().filter_map(|path| self.resolve(source, path))
            {
                assert!(item != "*", "{source} has a glob import, which hides dependencies");
                if target != *source {
                    imports.insert(Import { source: source.clone(), target, item });
                }
            }
        }
        imports
    }

    fn read_module(&mut self, name: String) {
        let directory_file = resolve_project_path(&format!("src/{name}/mod.rs"));
        let is_directory = directory_file.exists();
        let file = resolve_project_path(&format!(
            "src/{}.rs",
            if name.is_empty() { "lib" } else { &name }
        ));
        let text = std::fs::read_to_string(if is_directory { directory_file } else { file });
        let tokens = tokenize(&text.unwrap());
        for declaration in tokens.windows(3).filter(|window| window[0] == "mod") {
            assert_eq!(declaration[2], ";", "{name} has an inline module, which is not supported");
            self.read_module(join_path(&name, &declaration[1]));
        }
        let mut module =
            Module { is_directory, tokens, paths: Vec::new(), bindings: BTreeMap::new() };
        module.parse_paths();
        self.modules.insert(name, module);
    }

    /// The module and the item that `path` names in the module `source`, or `None` if it starts
    /// with a local item or another crate. Re-exports are followed within a top-level module.
    fn resolve(&self, source: &str, path: &[String]) -> Option<(String, String)> {
        let mut current = source.to_owned();
        for (index, segment) in path.iter().enumerate() {
            let child = join_path(&current, segment);
            match segment.as_str() {
                "crate" => current.clear(),
                "self" => {}
                "super" => current.truncate(current.rfind('/').unwrap_or(0)),
                _ if self.modules.contains_key(&child) => current = child,
                _ => {
                    let binding = self.modules[&current].bindings.get(segment);
                    let definition = binding.and_then(|path| self.resolve(&current, path)).filter(
                        |(target, _)| index == 0 || get_layer(target) == get_layer(&current),
                    );
                    match definition {
                        Some((target, item)) if item.is_empty() => current = target,
                        Some(definition) => return Some(definition),
                        None => return (index > 0).then(|| (current, segment.clone())),
                    }
                }
            }
        }
        Some((current, String::new()))
    }
}

impl Module {
    fn parse_paths(&mut self) {
        let mut index = 1;
        while index + 1 < self.tokens.len() {
            let is_use = self.tokens[index - 1] == "use";
            let is_visibility = self.tokens[..index].ends_with(&["(".into(), "in".into()]);
            if is_use || (self.tokens[index + 1] == "::" && !is_visibility) {
                index = self.parse_tree(index, Vec::new(), is_use);
            } else {
                index += 1;
            }
        }
    }

    /// Records the paths of the tree that starts at the token `index`, each after the prefix `path`.
    /// Returns the index of the token after the tree.
    fn parse_tree(&mut self, mut index: usize, mut path: Vec<String>, is_use: bool) -> usize {
        if self.tokens[index] == "{" {
            index += 1;
            while self.tokens[index] != "}" {
                index = self.parse_tree(index, path.clone(), is_use);
                index += usize::from(self.tokens[index] == ",");
            }
            return index + 1;
        }
        if self.tokens[index] != "self" || path.is_empty() {
            path.push(self.tokens[index].clone());
        }
        if self.tokens[index + 1] == "::" {
            return self.parse_tree(index + 2, path, is_use);
        }
        let mut name = path[path.len() - 1].clone();
        if is_use && self.tokens[index + 1] == "as" {
            index += 2;
            name = self.tokens[index].clone();
        }
        // In `use smallvec::smallvec`, the first segment is not the name being bound.
        if is_use && name != path[0] {
            self.bindings.insert(name, path.clone());
        }
        self.paths.push(path);
        index + 1
    }
}

/// The top-level module that contains `module`.
pub fn get_layer(module: &str) -> &str {
    module.split('/').next().unwrap_or_default()
}

fn join_path(parent: &str, child: &str) -> String {
    if parent.is_empty() { child.to_owned() } else { format!("{parent}/{child}") }
}

fn tokenize(text: &str) -> Vec<String> {
    let mut lexer = Token::lexer(text).spanned().map(|(_, span)| &text[span]);
    let (mut tokens, test_attribute) = (Vec::new(), ["#", "[", "cfg", "(", "test", ")", "]"]);
    while let Some(token) = lexer.next() {
        tokens.push(token);
        if tokens.ends_with(&test_attribute) {
            tokens.truncate(tokens.len() - test_attribute.len());
            skip_item(&mut lexer);
        }
    }
    tokens.into_iter().map(str::to_owned).collect()
}

fn skip_item<'a>(tokens: impl Iterator<Item = &'a str>) {
    let mut depth = 0;
    for token in tokens {
        depth += i32::from(matches!(token, "{" | "[" | "("));
        depth -= i32::from(matches!(token, "}" | "]" | ")"));
        if depth == 0 && matches!(token, ";" | "}") {
            return;
        }
    }
}
