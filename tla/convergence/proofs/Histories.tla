----------------------------- MODULE Histories -----------------------------
(***************************************************************************)
(* What is true of the history `saw` at all times. This is the heart of    *)
(* the inductive invariant: each part ties something that a write carries  *)
(* (its dot, `after` or `context`) to what its writer really saw.          *)
(***************************************************************************)
EXTENDS Cuts

\* An origin's writes are numbered from 1, with no number skipped or used twice.
Numbered(saw) ==
    \A op \in DOMAIN saw :
        /\ op.seq \in Nat \ {0}
        /\ op.seq = 1 \/ \E w \in saw[op] : w.origin = op.origin /\ w.seq = op.seq - 1
        /\ \A w \in DOMAIN saw : w.origin = op.origin /\ w.seq = op.seq => w = op

\* A writer has seen its origin's earlier writes, and all that it saw had seen.
Transitive(saw) ==
    \A op \in DOMAIN saw :
        /\ saw[op] \subseteq DOMAIN saw
        /\ \A w \in saw[op] : saw[w] \subseteq saw[op]
        /\ \A w \in DOMAIN saw : w.origin = op.origin /\ w.seq < op.seq => w \in saw[op]

Latest(op, ops, saw) == \A later \in ops : op \notin saw[later]

\* Any set of writes has an earliest and a latest. Kept as an invariant, this stands in for induction.
WellFounded(saw) ==
    \A ops \in SUBSET DOMAIN saw : ops # {} =>
        /\ \E op \in ops : saw[op] \cap ops = {}
        /\ \E op \in ops : Latest(op, ops, saw)

\* The dot stands only for writes of `past`.
Names(dot, past) ==
    dot[2] \in Nat /\ (dot[2] = 0 \/ \E w \in past : w.origin = dot[1] /\ w.seq >= dot[2])

NamesOnlyPast(saw) == \A op \in DOMAIN saw : \A dot \in op.after \cup op.context : Names(dot, saw[op])

AwaitsPast(saw) == \A op \in DOMAIN saw : AwaitsAll(op, saw[op], saw)

\* Some write of `ops` replaces the entry that x put.
Replaced(entry, x, ops, saw) == \E later \in ops : Touches(later, entry) /\ x \in saw[later]

\* op's context covers each entry that it replaces, unless a write of `past` has replaced it already.
ContextSuffices(op, past, saw) ==
    \A x \in past : \A entry \in EntriesOf(x) :
        Touches(op, entry) => Observed(op, entry) \/ Replaced(entry, x, past, saw)

ContextsSuffice(saw) == \A op \in DOMAIN saw : ContextSuffices(op, saw[op], saw)

IsHistory(saw) ==
    /\ Numbered(saw) /\ Transitive(saw) /\ WellFounded(saw)
    /\ NamesOnlyPast(saw) /\ AwaitsPast(saw) /\ ContextsSuffice(saw)

\* `next` is `saw` with later writes added, or with none.
Grows(saw, next) ==
    /\ DOMAIN saw \subseteq DOMAIN next
    /\ \A w \in DOMAIN saw : next[w] = saw[w]
    /\ \A new \in DOMAIN next \ DOMAIN saw : \A w \in DOMAIN saw : w.origin = new.origin => w.seq < new.seq

\* `news` names the origin of each causal head of the cut f, and perhaps others.
HasHeads(news, f, saw) ==
    IsCut(f, saw) /\ \A op \in Within(f, saw) : Latest(op, Within(f, saw), saw) => op.origin \in news

\* The hold's condition, on the frontier f.
Follows(op, f) == op.seq = Bound(f, op.origin) + 1 /\ \A dot \in op.after : Covers(f, dot)

=============================================================================
