//! Imports follow the layers and form no cycle between directories, and trusted code uses no
//! solver and no float.

mod imports;

use std::collections::BTreeMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use imports::{Import, Library, get_layer};

/// Each top-level module, with those that it may use besides `diagnostic` and `parallel`. An entry `module::Item`
/// allows only that item.
const LAYERS: &[(&str, &str)] = &[
    ("diagnostic", ""),
    ("parallel", ""),
    ("math", ""),
    ("syntax", "math"),
    ("model", "math"),
    ("formats", "math model"),
    ("compile", "math syntax model formats"),
    ("kernel", "math model"),
    ("solve", "math model kernel"),
    ("certificate", "math model kernel"),
    ("analysis", "math model kernel"),
    ("queries", "math model compile analysis kernel::Prover"),
    ("proof", "math model compile kernel analysis queries"),
    ("claims", "math model compile kernel certificate analysis queries proof"),
    ("render", "math model formats::read_literal compile kernel proof claims"),
    ("error", "model claims"),
    ("mdp", "math model formats claims error"),
    ("api", "math model compile kernel solve claims render error"),
    ("views", "math model compile solve claims render"),
    ("cli", "math syntax model formats compile kernel solve claims render views"),
];

/// Each module of `model`, with the siblings that it may use.
const MODEL_LAYERS: &[(&str, &str)] = &[
    ("core", ""),
    ("environment", "core"),
    ("mdp", "core"),
    ("policy", "core mdp"),
    ("explore", "core environment mdp policy"),
    ("hypothesis", "core environment mdp policy explore"),
    ("tree", "core environment mdp policy explore"),
];

/// Modules of `analysis`, none of which may use a later one.
const ANALYSIS_ORDER: &str = "context partition model_ref named_policy rooted_environment state_space \
    bounds expected_return average_reward return_statistics found_policy \
    information_relaxation policy_dependent optimality constrained gittins history enumeration trace_equivalence \
    learnability stochastic_game inframeasure credal credal_learning supra_learning";

/// The only module that may import a sibling that depends on it. It names every analysis's result.
const EVIDENCE: &str = "analysis/evidence";

const TRUSTED: &str = "diagnostic math syntax model formats compile kernel analysis queries claims";

/// What trusted code other than `claims` must not import.
const UNTRUSTED: &str = "proof certificate solve model/tree";

/// Whether `module` is, or is inside, one of the space-separated `ancestors`.
fn is_within(module: &str, ancestors: &str) -> bool {
    ancestors.split_whitespace().any(|ancestor| std::path::Path::new(module).starts_with(ancestor))
}

fn get_allowed(table: &[(&str, &'static str)], module: &str) -> &'static str {
    let row = table.iter().find(|(name, _)| *name == module);
    row.unwrap_or_else(|| panic!("the table of allowed dependencies has no row for `{module}`")).1
}

/// The children of `parent` that contain the source and the target of `import`, if they differ.
fn find_siblings<'a>(import: &'a Import, parent: &str) -> Option<(&'a str, &'a str)> {
    let get_child =
        |module: &'a str| Some(get_layer(module.strip_prefix(parent)?.strip_prefix('/')?));
    Some((get_child(&import.source)?, get_child(&import.target)?)).filter(|(a, b)| a != b)
}

/// The strongly connected components of `edges` that have several nodes, sorted.
fn find_cycles(edges: impl IntoIterator<Item = (String, String)>) -> Vec<Vec<String>> {
    let (mut graph, mut nodes) = (DiGraph::<String, ()>::new(), BTreeMap::new());
    for edge in edges {
        let [source, target] = <[String; 2]>::from(edge)
            .map(|name| *nodes.entry(name.clone()).or_insert_with(|| graph.add_node(name)));
        graph.update_edge(source, target, ());
    }
    let components = kosaraju_scc(&graph).into_iter().filter(|component| component.len() > 1);
    let mut cycles: Vec<Vec<String>> = components
        .map(|component| component.into_iter().map(|node| graph[node].clone()).collect())
        .collect();
    cycles.iter_mut().for_each(|cycle| cycle.sort());
    cycles.sort();
    cycles
}

fn assert_all_imports(is_allowed: impl Fn(&Import) -> bool) {
    let imports = Library::read().list_imports();
    let violations: Vec<String> = imports
        .iter()
        .filter(|import| !is_allowed(import))
        .map(|Import { source, target, item }| format!("{source} must not use {target} {item}"))
        .collect();
    assert!(violations.is_empty(), "{}", violations.join("\n"));
}

#[test]
fn top_level_imports_follow_layers() {
    assert_all_imports(|import| {
        let (source, target) = (get_layer(&import.source), get_layer(&import.target));
        // The crate root may re-export anything.
        source.is_empty()
            || [source, "diagnostic", "parallel"].contains(&target)
            || get_allowed(LAYERS, source)
                .split_whitespace()
                .any(|allowed| allowed == target || allowed == format!("{target}::{}", import.item))
    });
}

#[test]
fn model_imports_follow_layers() {
    assert_all_imports(|import| {
        find_siblings(import, "model")
            .is_none_or(|(source, target)| is_within(target, get_allowed(MODEL_LAYERS, source)))
    });
}

#[test]
fn analysis_imports_follow_order() {
    let get_rank = |module: &str| ANALYSIS_ORDER.split_whitespace().position(|name| name == module);
    assert_all_imports(|import| {
        let ranks = find_siblings(import, "analysis")
            .and_then(|(source, target)| get_rank(source).zip(get_rank(target)));
        ranks.is_none_or(|(source, target)| target < source)
    });
}

#[test]
fn trusted_code_imports_no_untrusted_code() {
    assert_all_imports(|Import { source, target, .. }| {
        !is_within(source, TRUSTED)
            || is_within(source, "claims model/tree")
            || !is_within(target, UNTRUSTED)
    });
}

/// A cycle may pass through sibling files. In `analysis`, a file counts as a directory.
#[test]
fn sibling_directories_have_no_import_cycle() {
    let library = Library::read();
    let imports = library.list_imports();
    let edges = imports.iter().filter(|import| import.source != EVIDENCE).filter_map(|import| {
        let [source, target] =
            [&import.source, &import.target].map(|module| Vec::from_iter(module.split('/')));
        let depth = source.iter().zip(&target).position(|(a, b)| a != b)?;
        Some((source[..=depth].join("/"), target[..=depth].join("/")))
    });
    let is_directory = |module: &String| {
        library.modules[module].is_directory
            || module.rsplit_once('/').is_some_and(|(parent, _)| parent == "analysis")
    };
    let cycles: Vec<String> = find_cycles(edges)
        .into_iter()
        .map(|cycle| cycle.into_iter().filter(is_directory).collect::<Vec<_>>())
        .filter(|directories| directories.len() > 1)
        .map(|directories| directories.join(" "))
        .collect();
    assert!(cycles.is_empty(), "import cycles between directories: {cycles:#?}");
}

/// With `--nocapture`, prints the largest import cycle between files, apart from those through
/// [`EVIDENCE`].
#[test]
fn file_cycles_stay_within_one_top_level_module() {
    let imports = Library::read().list_imports().into_iter();
    let imports = imports.filter(|import| import.source != EVIDENCE);
    let cycles = find_cycles(imports.map(|import| (import.source, import.target)));
    if let Some(largest) = cycles.iter().max_by_key(|cycle| cycle.len()) {
        println!("The largest import cycle has {} files: {}", largest.len(), largest.join(" "));
    }
    for cycle in cycles {
        assert!(cycle.iter().all(|file| get_layer(file) == get_layer(&cycle[0])), "{cycle:?}");
    }
}

#[test]
fn trusted_code_has_no_float() {
    for (name, module) in
        Library::read().modules.iter().filter(|(name, _)| is_within(name, TRUSTED))
    {
        for token in &module.tokens {
            let has_float =
                token.split('_').any(|word| word.ends_with("f64") || word.ends_with("f32"));
            assert!(!has_float, "{name} must not use `{token}`");
        }
    }
}

/// The public constructors give each call a new identity, so equal models would compare unequal.
#[test]
fn built_in_models_are_identified_by_recipe() {
    for (name, module) in
        Library::read().modules.iter().filter(|(name, _)| is_within(name, TRUSTED))
    {
        for constructor in ["environment", "policy"] {
            let call = ["Object", "::", constructor, "("];
            assert!(
                module.tokens.windows(call.len()).all(|tokens| tokens != call),
                "{name} must use a `_from_recipe` constructor instead of `Object::{constructor}`"
            );
        }
    }
}
