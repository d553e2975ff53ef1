----------------------------- MODULE SynchroLog -----------------------------
(***************************************************************************)
(* One node's log and configuration, as operators on its record s.         *)
(*                                                                         *)
(* Rows (log entries) up to s.base are inside a snapshot, and s.log holds  *)
(* the rest.  Rows up to s.commit are decided.  s.voters and s.learners    *)
(* are the configuration as of s.commit.  A row is one of                  *)
(*                                                                         *)
(*   txn      [data]       a client's transaction                          *)
(*   member   [who, role]  a change to the configuration                   *)
(*   promote               the first row of a term                         *)
(*   confirm  [upto]       commits the rows up to that index               *)
(*   rollback [after]      voids the earlier rows past that index          *)
(***************************************************************************)
EXTENDS Integers, Sequences

Max(S) == CHOOSE x \in S : \A y \in S : y <= x
Min(S) == CHOOSE x \in S : \A y \in S : x <= y

End(s)       == s.base + Len(s.log)
RowAt(s, i)  == s.log[i - s.base]
TermAt(s, i) == IF i = s.base THEN s.baseTerm ELSE RowAt(s, i).term
LastTerm(s)  == TermAt(s, End(s))

Rows(s, after, upto) == SubSeq(s.log, after - s.base + 1, upto - s.base)

Appended(s, row) == [s EXCEPT !.log = Append(@, row)]

Void(s, i) ==
    \E j \in i + 1 .. End(s) : RowAt(s, j).kind = "rollback" /\ RowAt(s, j).after < i

\* The rows that wait for a quorum.
Limbo(s) ==
    {i \in s.commit + 1 .. End(s) :
        RowAt(s, i).kind \in {"txn", "member", "promote"} /\ ~Void(s, i)}

PendingChanges(s) == {i \in Limbo(s) : RowAt(s, i).kind = "member"}

Registered(s) == s.voters \cup s.learners

\* What a ballot lists: the members, and registrations that are still in the limbo.
Listed(s) ==
    Registered(s) \cup
        {RowAt(s, i).who : i \in {j \in PendingChanges(s) : RowAt(s, j).role # "none"}}

\* A membership row takes effect here, when it commits, and not when it is written.
Committed(s, k) ==
    IF k <= s.commit THEN s ELSE
    LET changes == {i \in PendingChanges(s) : i <= k}
        final   == {RowAt(s, i) : i \in {j \in changes :
                       \A l \in changes : l > j => RowAt(s, l).who # RowAt(s, j).who}}
        With(role, old) ==
            (old \ {r.who : r \in final}) \cup {r.who : r \in {f \in final : f.role = role}}
    IN  [s EXCEPT !.commit = k, !.voters = With("voter", @), !.learners = With("learner", @)]

\* The rows of m continue this log: Raft's consistency check.  Within an action
\* TLC evaluates both sides of a disjunction, so here and below an IF takes its place.
Fits(s, m) == IF m.prev < s.base THEN TRUE ELSE m.prev <= End(s) /\ TermAt(s, m.prev) = m.prevTerm

\* This log lacks the row that the sender of request m has committed last.  A
\* leader can lack it only after some disk has lost what it had stored.
Contradicts(s, m) ==
    IF m.index > End(s) THEN TRUE ELSE m.index >= s.base /\ TermAt(s, m.index) # m.indexTerm

\* Takes in the rows of m and obeys their CONFIRMs.  Where a row of another
\* term is in the way, it goes with all after it.  That is how a new leader's
\* PROMOTE replaces the rows that it does not hold.
Merged(s, m) ==
    LET new == {j \in 1 .. Len(m.rows) :
                   /\ m.prev + j > s.commit
                   /\ IF m.prev + j > End(s) THEN TRUE
                      ELSE TermAt(s, m.prev + j) # m.rows[j].term}
        t   == IF new = {} THEN s ELSE
               LET j == Min(new) IN
               [s EXCEPT !.log = Rows(s, s.base, m.prev + j - 1) \o SubSeq(m.rows, j, Len(m.rows))]
        confirms == {j \in 1 .. Len(m.rows) : m.rows[j].kind = "confirm"}
    IN  IF confirms = {} THEN t ELSE Committed(t, m.rows[Max(confirms)].upto)

\* Takes in a snapshot.  Rows past it stay if they continue it, since they may
\* have been acknowledged.
Installed(s, m) ==
    IF m.index <= s.commit THEN s ELSE
    [s EXCEPT !.base = m.index, !.baseTerm = m.indexTerm, !.commit = m.index,
              !.voters = m.voters, !.learners = m.learners,
              !.log = IF m.index <= End(s) /\ TermAt(s, m.index) = m.indexTerm
                      THEN Rows(s, m.index, End(s)) ELSE <<>>]
=============================================================================
