//! The text of small exports, and the choice of format and destination.

use super::{create_directory, list_arguments};
use crate::cli_harness::assert_output_snapshot;

#[test]
fn small_exports_match_their_snapshots() {
    let directory = create_directory("");
    for (name, model, format) in [
        ("export_prism_mdp", "Walk", "prism"),
        ("export_prism_pomdp", "doors", "prism"),
        ("export_cassandra_chain", "Decay", "cassandra"),
        ("export_cassandra_pomdp", "doors", "cassandra"),
    ] {
        let text = directory.get_stdout(&list_arguments(model, "-", &["--format", format]));
        assert_output_snapshot(name, &text);
    }
}

#[test]
fn format_option_overrides_the_extension() {
    let directory = create_directory("");
    directory.get_stdout(&list_arguments("Decay", "out.PM", &[]));
    assert!(directory.read("out.PM").contains("\ndtmc\n"));
    directory.get_stdout(&list_arguments("Decay", "out.PM", &["--format", "cassandra"]));
    assert!(directory.read("out.PM").contains("\nvalues: reward\n"));
    directory.assert_input_error(&list_arguments("Decay", "out.txt", &[]), "give `--format`");
}

#[test]
fn input_is_not_overwritten() {
    let directory = create_directory("");
    let original = directory.read("in.rlp");
    let arguments = list_arguments("Decay", "in.rlp", &["--format", "prism"]);
    directory.assert_input_error(&arguments, "refusing to overwrite");
    assert_eq!(directory.read("in.rlp"), original);
}
