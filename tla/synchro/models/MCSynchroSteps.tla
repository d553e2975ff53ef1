--------------------------- MODULE MCSynchroSteps ---------------------------
(***************************************************************************)
(* What every model of Synchro checks about itself: that its states are    *)
(* well formed, and that its steps are steps of Synchro!Next.              *)
(***************************************************************************)
EXTENDS Synchro

Errors ==
    LateErrors \cup
    {"ER_PROTOCOL", "ER_REPLICA_NOT_ANON", "ER_UNKNOWN_REPLICA", "ER_XLOG_GAP", "ER_SPLIT_BRAIN",
     "ER_INSTANCE_NAME_MISMATCH", "ER_TIMEOUT", "ER_SYNC_QUORUM_TIMEOUT", "ER_SYNC_LIMBO_DRAIN_TIMEOUT"}

Requests == {"join", "fetch", "register"} \cup Subscribed

IsRow(row) ==
    CASE row.kind = "txn"      -> row \in [kind : STRING, term : Nat, data : Nat]
      [] row.kind = "member"   -> row \in [kind : STRING, term : Nat, who : Node, role : {"voter", "learner", "none"}]
      [] row.kind = "confirm"  -> row \in [kind : STRING, term : Nat, upto : Nat]
      [] row.kind = "rollback" -> row \in [kind : STRING, term : Nat, after : Nat]
      [] OTHER                 -> row \in [kind : {"promote"}, term : Nat]

AreRows(rows) == \A i \in 1 .. Len(rows) : IsRow(rows[i])

IsNode(s) ==
    /\ DOMAIN s = DOMAIN Blank
    /\ {s.up, s.listed, s.stale, s.caughtUp} \subseteq BOOLEAN
    /\ s.startup \in Errors \cup {"pending", "returned"}
    /\ s.data \in {"none", "memory", "disk"}
    /\ {s.term, s.base, s.baseTerm, s.commit, s.behind + 1} \subseteq Nat
    /\ {s.vote, s.upstream} \subseteq Node \cup {""}
    /\ AreRows(s.log)
    /\ s.voters \cup s.learners \cup s.votes \cup DOMAIN s.peers \subseteq Node
    /\ s.standing \in {"joiner", "member", "removed"}
    /\ s.role \in {"follower", "candidate", "leader"}
    /\ s.link \in Requests \cup {"idle", "connecting", "ready", "final"}
    /\ \A p \in DOMAIN s.peers :
          s.peers[p] \in [phase : Registering \cup Subscribed \cup {"admitting"}, at : Nat, stop : Nat, quorum : Nat]

IsMessage(m) ==
    LET Has(fields) == DOMAIN m = {"type", "from", "to", "term"} \cup fields
        IsBatch(last) ==
            Has({"prev", "prevTerm", "rows", last}) /\ {m.prev, m.prevTerm, m[last]} \subseteq Nat /\ AreRows(m.rows)
    IN  /\ m.from \in Node /\ m.to \in Node \ {m.from} /\ m.term \in Nat
        /\ CASE m.type \in {"connect", "vote"} -> Has({})
             [] m.type = "ballot"              -> Has({"listed"}) /\ m.listed \in BOOLEAN
             [] m.type = "error"               -> Has({"code"}) /\ m.code \in Errors
             [] m.type \in {"ack", "unlisted"} -> Has({"index"}) /\ m.index \in Nat
             [] m.type = "rows"                -> IsBatch("end")
             [] m.type = "tail"                -> IsBatch("commit")
             [] m.type = "snapshot" ->
                    /\ Has({"index", "indexTerm", "voters", "learners"})
                    /\ {m.index, m.indexTerm} \subseteq Nat /\ m.voters \cup m.learners \subseteq Node
             [] OTHER ->
                    /\ m.type \in Requests \cup {"canvass"}
                    /\ Has({"index", "indexTerm"}) /\ {m.index, m.indexTerm} \subseteq Nat

\* How the fields of node n fit together, in every design and whatever a disk forgets.
IsCoherent(n, s) ==
    /\ s.base <= s.commit /\ s.commit <= End(s) /\ LastTerm(s) <= s.term
    /\ s.voters \cap s.learners = {}
    /\ ~s.up => [s EXCEPT !.startup = "pending"] = Stopped(s) /\ s.startup # "returned"
    /\ s.up => s.startup \in {"pending", "returned"} /\ s.standing # "removed"
    /\ s.data # "disk" => s.vote = "" /\ s.startup # "returned"
    /\ (s.link = "idle") = (s.upstream = "")
    /\ s.link \in {"idle", "connecting"} => ~s.listed
    /\ s.link # "anonymous" => s.behind = -1
    /\ IF s.role = "candidate" THEN n \in s.votes ELSE s.votes = {}
    /\ s.role # "follower" => s.data = "disk" /\ s.vote = n /\ s.link = "idle"
    /\ IF s.role = "leader" THEN LastTerm(s) = s.term ELSE DOMAIN s.peers = {}
    /\ \A p \in DOMAIN s.peers : s.peers[p].at <= End(s) /\ s.peers[p].stop <= End(s)

TypeOK ==
    /\ DOMAIN node \subseteq Node
    /\ \A n \in DOMAIN node : IsNode(node[n]) /\ IsCoherent(n, node[n])
    /\ \A m \in net : IsMessage(m)
    /\ AreRows([i \in DOMAIN history.committed |-> history.committed[i].row])
    /\ history.leaders \subseteq Nat \X Node /\ history.aborted \subseteq Nat \X Nat
    /\ {history.revived, history.volatile} \subseteq BOOLEAN

-----------------------------------------------------------------------------
\* Next draws numbers from Nat, which no checker can list.  But a step shows
\* what they were, so StepsOfNext gives StepOf the few that the two states hold.

ShownNumbers(n) ==
    LET s == node[n]
        t == node'[n]
    IN  {t.commit, t.base, End(s), s.behind}
            \cup {t.peers[p].stop : p \in DOMAIN t.peers}
            \cup {RowAt(t, i).data : i \in {j \in {End(t)} : j > t.base /\ RowAt(t, j).kind = "txn"}}
            \cup UNION {{m.prev, m.prev + Len(m.rows)} : m \in {x \in net' \ net : x.type = "rows"}}

\* Who may have taken the step.
Actors == {n \in DOMAIN node' : n \notin DOMAIN node \/ node'[n] # node[n] \/ \E m \in net' \ net : m.from = n}

StepsOfNext ==
    [][\/ \E m \in net \ net' : Lose(m)
       \/ \E n \in Actors :
             \/ n \in DOMAIN node /\ StepOf(n, {k \in ShownNumbers(n) : k >= 0}, {m \in net : m.to = n})
             \/ n \in Node /\ Start(n)]_vars
=============================================================================
