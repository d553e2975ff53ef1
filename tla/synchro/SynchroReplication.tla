------------------------- MODULE SynchroReplication --------------------------
(***************************************************************************)
(* How the leader's rows reach the other nodes, and commit.                *)
(***************************************************************************)
EXTENDS SynchroNode

\* The leader appends a client's transaction, which then waits in the limbo for
\* a quorum (rule J1).
Write(n, data) ==
    /\ Writable(n)
    /\ Do(n, Appended(node[n], [kind |-> "txn", term |-> node[n].term, data |-> data]), {})

\* The leader sends replica p a run of rows, as Raft's AppendEntries does, so
\* that p can acknowledge them.  An empty run is a heartbeat (rule J22).
Relay(n, p, after, upto) ==
    LET s == node[n] IN
    /\ p \in DOMAIN s.peers /\ Streaming(s.peers[p].phase)
    /\ s.base <= after /\ after <= upto /\ upto <= End(s)
    /\ Do(n, s, {Batch("rows", n, p, after, upto) @@ [end |-> End(s)]})

\* A follower takes in rows that continue its log, and acknowledges the last, so
\* that the leader can count its copy (rule J22).
OnRows(n, m) ==
    LET s == node[n] IN
    /\ FromUpstream(n, m, {"rows"}) /\ Listening(s.link) /\ Fits(s, m)
    /\ LET last == m.prev + Len(m.rows) IN
       Handle(m, [Merged(s, m) EXCEPT !.behind = IF s.link = "anonymous" THEN m.end - last ELSE @],
              {Message("ack", n, m.from) @@ [index |-> last]})

\* The leader notes how much of its log a replica holds, for Confirm and Admit
\* to read (rule J22).
OnAck(n, m) ==
    LET s == node[n] IN
    /\ AtLeader(n, m, {"ack"}) /\ m.from \in DOMAIN s.peers /\ Streaming(s.peers[m.from].phase)
    /\ m.index <= End(s)
    /\ Handle(m, [s EXCEPT !.peers[m.from].at = Max({@, m.index})], {})

\* The leader commits up to a row of its own term that a quorum holds.  It
\* writes a CONFIRM, from which the followers learn of the commit
\* (rules J1 and J2).
Confirm(n, k) ==
    LET s == node[n] IN
    /\ Leads(n) /\ k \in Limbo(s) /\ TermAt(s, k) = s.term
    /\ Cardinality(Ackers(n, k)) >= Quorum(n)
    /\ Become(n, Committed(Appended(s, [kind |-> "confirm", term |-> s.term, upto |-> k]), k))
    /\ LET known == Len(history.committed) IN
       history' = [history EXCEPT
           !.committed = @ \o [j \in 1 .. k - known |-> [row |-> RowAt(s, known + j), term |-> s.term]],
           !.volatile  = @ \/ Cardinality({p \in Ackers(n, k) : node[p].data = "disk"}) < Quorum(n),
           !.revived   = @ \/ \E i \in Limbo(s) : i <= k /\ <<i, TermAt(s, i)>> \in history.aborted]
    /\ UNCHANGED net

\* After a timeout the leader voids its limbo, and tells the clients that their
\* transactions have failed.  Our design never does (rule J1).
Rollback(n) ==
    LET s == node[n] IN
    /\ RollsBack /\ Leads(n) /\ TermAt(s, s.commit) = s.term /\ Limbo(s) # {}
    /\ Become(n, Appended(s, [kind |-> "rollback", term |-> s.term, after |-> s.commit]))
    /\ history' = [history EXCEPT
           !.aborted = @ \cup {<<i, s.term>> : i \in Limbo(s)},
           !.revived = @ \/ \E i \in Limbo(s) \cap DOMAIN history.committed :
                               history.committed[i].row = RowAt(s, i)]
    /\ UNCHANGED net
=============================================================================
