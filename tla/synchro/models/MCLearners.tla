----------------------------- MODULE MCLearners -----------------------------
\* Learners.tla by itself.  It has no schedule, only bounds on terms and logs.
EXTENDS Learners, TLC

CONSTANTS MaxTerm, MaxRows

Bounded == \A n \in Node : state[n].term <= MaxTerm /\ Len(state[n].log) <= MaxRows

Rows ==
    [kind : {"txn", "promote"}, term : Nat] \cup [kind : {"confirm"}, term : Nat, upto : Nat] \cup
    [kind : {"member"}, term : Nat, who : Node, role : {"voter", "learner", "none"}]

TypeOK ==
    /\ state \in [Node -> [standing : {"empty", "joiner", "member", "removed"}, term : Nat, vote : Node \cup {""},
                           role : {"follower", "candidate", "leader"}, log : Seq(Rows), commit : Nat]]
    /\ \A t \in DOMAIN reign : reign[t] \in [leader : Node, log : Seq(Rows), commit : Nat, held : [Node -> Nat]]
    /\ \A m \in said : m.from \in Node /\ m.type \in {"register", "subscribe", "canvass", "vote"}

\* For "sometimes" checks.
SomeoneHasLeft     == \E n \in Node : state[n].standing = "removed"
JoinerHasCommitted == \E t \in DOMAIN reign \ {1} : reign[t].leader # reign[1].leader /\ Writable(state[reign[t].leader])
=============================================================================
