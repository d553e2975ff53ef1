package syntax

import "strings"

// operator is a symbol with its range of precedence. Two operators whose ranges
// overlap need parentheses, unless they are the same associative one.
type operator struct {
	name        string
	low, high   int
	associative bool
}

var (
	infix = operatorTable([]operator{
		{`=>`, 1, 1, false},
		{`<=> ~> -+->`, 2, 2, false},
		{`/\ \/`, 3, 3, true},
		{`= # < > <= >= \in \notin \subseteq \subset \supseteq \supset \prec \preceq \succ \succeq
		  \sqsubset \sqsubseteq \sqsupset \sqsupseteq \sim \simeq \approx \asymp \cong \doteq \gg \ll
		  \propto := ::= |- -| |= =|`, 5, 5, false},
		{`\cdot`, 5, 14, true},
		{`@@`, 6, 6, true},
		{`:> <:`, 7, 7, false},
		{`\`, 8, 8, false},
		{`\cup \cap`, 8, 8, true},
		{`.. ...`, 9, 9, false},
		{`!!`, 9, 13, false},
		{`## $ $$ ?? \sqcap \sqcup \uplus`, 9, 13, true},
		{`\wr`, 9, 14, false},
		{`+ ++ \oplus`, 10, 10, true},
		{`%`, 10, 11, false},
		{`%% | ||`, 10, 11, true},
		{`\X`, 10, 13, true},
		{`- -- \ominus`, 11, 11, true},
		{`* ** & && \o \bullet \star \bigcirc \odot \otimes`, 13, 13, true},
		{`/ // \div \oslash`, 13, 13, false},
		{`^ ^^`, 14, 14, false},
	})
	prefix = operatorTable([]operator{
		{`~`, 4, 4, false},
		{`ENABLED UNCHANGED [] <>`, 4, 15, false},
		{`SUBSET UNION DOMAIN`, 10, 13, false},
		{`-.`, 12, 12, false},
	})
	postfix = wordSet(`' ^+ ^* ^#`)

	synonyms = map[string]string{
		`\land`: `/\`, `\lor`: `\/`, `\lnot`: `~`, `\neg`: `~`, `\equiv`: `<=>`, `/=`: `#`,
		`=<`: `<=`, `\leq`: `<=`, `\geq`: `>=`, `\union`: `\cup`, `\intersect`: `\cap`,
		`\times`: `\X`, `\circ`: `\o`, `\forall`: `\A`, `\exists`: `\E`, `(+)`: `\oplus`,
		`(-)`: `\ominus`, `(.)`: `\odot`, `(/)`: `\oslash`, `(\X)`: `\otimes`,
	}
	punctuation = wordSet(`( ) [ ] ]_ { } << >> >>_ , : :: . ! @ == -> <- |-> \A \E \AA \EE`)
	keywords    = wordSet(`_ ASSUME ASSUMPTION AXIOM BY CASE CHOOSE CONSTANT CONSTANTS COROLLARY DOMAIN ELSE
		ENABLED EXCEPT EXTENDS HIDE IF IN INSTANCE LAMBDA LEMMA LET LOCAL MODULE OBVIOUS OMITTED OTHER PROOF
		PROPOSITION PROVE QED RECURSIVE SUBSET THEN THEOREM UNCHANGED UNION USE VARIABLE VARIABLES WITH`)
)

const longestSymbol = len(`\sqsubseteq`)

func isSymbol(s string) bool {
	return punctuation[s] || infix[s] != nil || prefix[s] != nil || postfix[s] || synonyms[s] != ""
}

func operatorTable(rows []operator) map[string]*operator {
	ops := map[string]*operator{}
	for _, row := range rows {
		for name := range strings.FieldsSeq(row.name) {
			ops[name] = &operator{name, row.low, row.high, row.associative}
		}
	}
	return ops
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
