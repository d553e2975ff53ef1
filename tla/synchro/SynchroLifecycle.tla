-------------------------- MODULE SynchroLifecycle ---------------------------
(***************************************************************************)
(* Processes and disks: how a node starts, stores its data and crashes.    *)
(***************************************************************************)
EXTENDS SynchroNode

\* An operator starts node n on whatever its disk holds, so that it can join or
\* come back.  If it was running, it has crashed first.  A node that has left
\* stays down (rules J3, J14 and J25).
Start(n) ==
    LET s == IF n \in DOMAIN node THEN Stopped(node[n]) ELSE Blank
        nameless == s.data = "disk" /\ n \notin Registered(s)
    IN  /\ node' = (n :> IF s.standing = "removed" THEN s
                         ELSE IF nameless /\ ~On("resume") THEN Failed(s, "ER_INSTANCE_NAME_MISMATCH")
                         ELSE [s EXCEPT !.up = TRUE]) @@ node
        /\ UNCHANGED <<net, history>>

\* An operator makes one empty node, once, the first member and the leader,
\* since there is no cluster yet that it could join (rule J20).
Found(n) ==
    LET promote == [kind |-> "promote", term |-> 1] IN
    /\ node[n] = [Blank EXCEPT !.up = TRUE]
    /\ Become(n, [node[n] EXCEPT
           !.data = "disk", !.term = 1, !.vote = n, !.role = "leader", !.voters = {n},
           !.log = <<promote, [kind |-> "confirm", term |-> 1, upto |-> 1]>>, !.commit = 1])
    /\ history' = [history EXCEPT !.leaders = @ \cup {<<1, n>>},
                                  !.committed = <<[row |-> promote, term |-> 1]>>]
    /\ UNCHANGED net

\* Any running node can crash.  It loses all that is not on its disk (rule J3).
Crash(n) == node[n].up /\ Do(n, Stopped(node[n]), {})

\* Any node can lose its disk and keep its id, so that its next Start is a
\* rebootstrap.  This is here to show the harm; a real node draws a new id
\* (rule J19).
Wipe(n) == Do(n, Blank, {})

\* A joiner stores the data that it has fetched, so that it survives a crash
\* from now on.  This initial checkpoint waits until the limbo is empty
\* (rule J11).
Checkpoint(n) ==
    /\ node[n].data = "memory" /\ Limbo(node[n]) = {}
    /\ Do(n, [node[n] EXCEPT !.data = "disk"], {})

\* A joiner whose checkpoint waits for its limbo gives up, and its start-up
\* fails (rule J26).
CheckpointTimeout(n) ==
    /\ node[n].data = "memory" /\ Limbo(node[n]) # {}
    /\ Do(n, Failed(node[n], "ER_SYNC_QUORUM_TIMEOUT"), {})

\* A node that has its data on disk and has seen its registration commit ends
\* its start-up, so that the application can use it (rule J12).
Return(n) ==
    LET s == node[n] IN
    /\ s.up /\ s.startup = "pending" /\ s.data = "disk" /\ n \in Registered(s)
    /\ Do(n, [s EXCEPT !.startup = "returned"], {})

\* Any node forgets the rows up to k, which a later checkpoint holds, so that
\* its log stays bounded (rule J18).
Compact(n, k) ==
    LET s == node[n] IN
    /\ s.up /\ s.data = "disk" /\ s.base < k /\ k <= s.commit
    /\ Do(n, [s EXCEPT !.base = k, !.baseTerm = TermAt(s, k), !.log = Rows(s, k, End(s))], {})

\* The network drops a message (rule J21).
Lose(m) == m \in net /\ net' = net \ {m} /\ UNCHANGED <<node, history>>
=============================================================================
