use super::extract_code;

const CLAIM: &str = "claim 1 == 2";

/// Returns the non-empty code lines of `template`, in which `@` stands for [`CLAIM`]. An error
/// comes with its line number. The result must be the same with CRLF line endings.
fn extract_lines(template: &str) -> Result<Vec<String>, (usize, String)> {
    let [with_lf, with_crlf] = ["\n", "\r\n"].map(|line_ending| {
        let document = template.replace('@', CLAIM).replace('\n', line_ending);
        let ranges = extract_code(&document, 0).map_err(|error| {
            let start = error.span.unwrap().start as usize;
            (document[..start].matches('\n').count() + 1, error.message)
        })?;
        let lines = ranges.into_iter().map(|range| document[range].trim().to_owned());
        Ok(lines.filter(|line| !line.is_empty()).collect())
    });
    assert_eq!(with_lf, with_crlf, "{template}");
    with_lf
}

#[test]
fn info_strings_of_each_dialect_are_read() {
    for info in [
        "rlp",
        " RLP ",
        "rlproof",
        "rlp,ignore",
        "rlp{1,3}",
        "rlp title=\"a b.rlp\"",
        "rlp=",
        "rlp=10",
        "rlp=+",
        "rlp!",
        "rlp:model.rlp",
        "rlp [1-2|3]",
        "{rlp}",
        "{{rlp}}",
        "{=rlp}",
        "{rlp claim, echo=FALSE}",
        "{r, engine='rlp'}",
        "{r engine = \"rlp\"}",
        "{r, engine= 'rlp'}",
        "{r, engine  ='rlp'}",
        "{#a lst-cap=\"Rewards in {0, 1}\" .rlp}",
        "{#a caption=\"a 5\\\" disk\" .rlp}",
        "rlp showLineNumbers title=\"A claim to show\"",
        "{.rlp}",
        "{ .rlp }",
        "{#id .numberLines .rlp startFrom=\"3\"}",
        "{code-block} rlp",
        "{code} RLP",
        "{code-cell} rlp",
        "{sourcecode} rlp",
        "language-rlp",
    ] {
        for run in ["```", "~~~", "`````", ":::"] {
            let document = format!("Text\n{run}{info}\n@\n{run}\t\nText");
            assert_eq!(extract_lines(&document), Ok(vec![CLAIM.into()]), "{document}");
        }
    }
}

#[test]
fn blocks_in_containers_are_read() {
    for document in [
        "!!! note\n\n    ```rlp\n    @\n    ```",
        "=== \"Tab\"\n\n\t??? tip\n\n\t\t```rlp\n\t\t@\n\t\t```",
        "> [!NOTE]\n> > ```rlp\n> > @\n> >\n> > ```",
        "1. - ```rlp\n     @\n     ```",
        "- > ```rlp\n  > @\n  > ```",
        "- ```rlp\n@\n```",
        "Term\n:   ```rlp\n    @\n    ```",
        "[^1]: ```rlp\n    @\n    ```",
        "<details>\n<summary>Proof</summary>\n```rlp\n@\n```\n</details>",
        "---\nabstract: |\n  ```rlp\n  @\n  ```\n---",
        "`````{tab-set}\n````{tab-item} A\n```python\nx\n```\n````\n`````\n```rlp\n@\n```",
        "````{prf:theorem} Title\n```rlp\n@\n```\n````",
        "::: {.callout-note}\n```{rlp}\n@\n```\n:::",
        "```{code-block} rlp\n:linenos:\n:caption: A model\n\n@\n```",
        "```{code-block}\n:language: rlp\n@\n```",
        "```{code-cell} rlp\n---\ntags: [a]\n---\n@\n```",
        "```python\n'''\n    ```\n'''\n```\t\n```rlp\n@\n```",
        "> ```python\n> x\n\n```rlp\n@\n```",
        "<!--\n```\n-->\n```rlp\n@\n```",
        "\u{a0}```rlp\u{200b}\n@\n```",
        "- [X] ```rlp showLineNumbers\n@\n```",
        "```{code-block}\n---\nlanguage: rlp\n---\n@\n```",
        "```{code-cell}\n:lexer: rlp\n@\n```",
        "````{tab-item} rlp\n```rlp\n@\n```\n````",
        "```rlp\n@",
    ] {
        assert_eq!(extract_lines(document), Ok(vec![CLAIM.into()]), "{document}");
    }
}

#[test]
fn quoted_fences_and_other_languages_are_skipped() {
    for document in [
        "````markdown\n```rlp\n@\n```\n````",
        "~~~~\n```{rlp}\n@\n```\n~~~~",
        "````{code-block} md\n```rlp\n@\n```\n````",
        "````{verbatim}\n```{rlp}\n@\n```\n````",
        "```text title=\"model.rlp\"\n@\n```",
        "```console\n$ rlproof check model.rlp\n```",
        "```{literalinclude} model.rlp\n:language: rlp\n```",
        "- ````md\n  ```rlp\n  @\n  ```\n  ````",
        "Run ``rlproof check`` on a ` ```rlp ` block",
        "Start with ```rlp and end with three backticks.",
        "Write `` ```rlp `` or ```` ```{rlp} ````.",
        "::: {#fig-rlp}\n```{note} The .rlp format\nText\n```\n:::",
        "```rlp``` blocks are checked.",
        "`rlp`\n\"rlp\" is the language.\n`rlproof check`",
    ] {
        assert_eq!(extract_lines(document), Ok(vec![]), "{document}");
    }
}

#[test]
fn fences_that_open_no_block_are_errors() {
    for (document, expected_line, expected_message) in [
        ("```python\nx\n\n```rlp\n@\n```", 4, "block opened on line 1"),
        ("````python\nx\n\n```rlp\n@\n```", 4, "block opened on line 1"),
        ("~~~\n```rlp\n@\n```\n~~~", 2, "block opened on line 1"),
        ("<!-- old\n```rlp\n@\n```\n-->", 2, "comment opened on line 1"),
        ("{/*\n```rlp\n@\n```\n*/}", 2, "comment opened on line 1"),
        ("```rlp\n@\n\n```rlp\n@\n```", 1, "not closed before line 4"),
        ("> ```rlp\n@\n```", 1, "not closed before line 2"),
        ("```rlp-example\n@\n```", 1, "resembles the language"),
        ("```model.rlp\n@\n```", 1, "resembles the language"),
        ("```rlp @\n```", 1, "line of the opening fence"),
        ("```{rlp} @\n```", 1, "line of the opening fence"),
        ("```rlp let x = 1; @\n```", 1, "line of the opening fence"),
        ("```rlp claim(1==2)\n```", 1, "line of the opening fence"),
        ("```rlp title=\"a\" @\n```", 1, "line of the opening fence"),
        ("```{code-tab} rlp\n@\n```", 1, "resembles the language"),
        ("```{#a class=\"wide rlp\"}\n@\n```", 1, "resembles the language"),
        ("``` title=\"a\" rlp\n@\n```", 1, "resembles the language"),
        ("```{r rlp}\n@\n```", 1, "resembles the language"),
        ("```{r}\n#| engine: rlp\n@\n```", 1, "an option of this block"),
        ("```\n#!rlp\n@\n```", 1, "an option of this block"),
        ("    ````\n\n```rlp\n@\n```\n\n    ````", 3, "block opened on line 1"),
        ("- ````text\n\n```rlp\n@\n```\n````", 3, "block opened on line 1"),
        ("<!-- a --> <!-- b\n````\n```rlp\n@\n```\n````", 3, "comment opened on line 1"),
        ("Text: ```rlp showLineNumbers\n@\n```", 1, "opens no block"),
        ("See ```x```: ```rlp\n@\n```", 1, "opens no block"),
        ("::: note ```rlp\n@\n```\n:::", 1, "opens no block"),
        ("``{rlp, echo=FALSE}\n@\n``", 1, "opens no block"),
        ("- ``rlp\n@\n``", 1, "opens no block"),
        ("    #!rlp\n    @", 1, "opens no block"),
        ("<CodeBlock language=\"rlp\">\n@\n</CodeBlock>", 1, "opens no block"),
        ("<div><pre><code class=\"language-rlp\">\n@", 1, "opens no block"),
        ("```rlp @```", 1, "opens no block"),
        ("Text: ```rlp\n@\n```", 1, "opens no block"),
        ("<div>```{rlp}\n@\n```", 1, "opens no block"),
        ("``rlp\n@\n``", 1, "opens no block"),
        ("'''rlp\n@\n'''", 1, "opens no block"),
        ("{% highlight rlp %}\n@\n{% endhighlight %}", 1, "opens no block"),
        ("<pre><code class=\"language-rlp\">\n@\n</code></pre>", 1, "opens no block"),
        ("```{eval-rst}\n.. code-block:: rlp\n\n   @\n```", 2, "opens no block"),
    ] {
        let (line, message) = extract_lines(document).expect_err(document);
        assert!(
            line == expected_line && message.contains(expected_message),
            "{document}: {message}"
        );
    }
}
