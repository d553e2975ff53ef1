-------------------------- MODULE SynchroAdmission ---------------------------
(***************************************************************************)
(* The leader's side of a bootstrap: it answers the applier's requests,    *)
(* and registers a joiner.                                                 *)
(***************************************************************************)
EXTENDS SynchroNode

\* The leader answers a new link with a ballot, which says whether it lists the
\* node.  Any older session with that node ends (rule J21).
OnConnect(n, m) ==
    /\ Arrived(n, m, {"connect"}) /\ Leads(n) /\ m.term <= node[n].term
    /\ Handle(m, Closed(node[n], m.from),
              {Message("ballot", n, m.from) @@ [listed |-> m.from \in Listed(node[n])]})

\* The leader sends a snapshot and registers nobody, so the quorum stays as it
\* is while the joiner loads it (rule J11).
OnFetch(n, m) == AtLeader(n, m, {"fetch"}) /\ Handle(m, node[n], {Snapshot(n, m.from)})

\* The leader sends a snapshot and begins a registration at once, as Tarantool
\* does.  Our design sends no JOIN (rule J26).
OnJoin(n, m) ==
    /\ AtLeader(n, m, {"join"})
    /\ Handle(m, Opened(node[n], m.from, "admitting", node[n].commit), {Snapshot(n, m.from)})

\* The sender of request m has committed a history other than the leader's.
Forked(n, m) == On("same-history") /\ Contradicts(node[n], m)

\* The leader tells a node with another history to stop, since neither history
\* may silently replace the other (rule J30).
OnFork(n, m) ==
    /\ AtLeader(n, m, Subscribed \cup {"register"}) /\ Forked(n, m)
    /\ Handle(m, Closed(node[n], m.from), {Error(n, m.from, "ER_SPLIT_BRAIN")})

\* The leader begins to register a joiner.  It refuses a node that it lists
\* already, which needs no second row (rule J12).
OnRegister(n, m) ==
    /\ AtLeader(n, m, {"register"}) /\ m.index <= End(node[n]) /\ ~Forked(n, m)
    /\ IF m.from \in Listed(node[n])
       THEN Handle(m, node[n], {Error(n, m.from, "ER_REPLICA_NOT_ANON")})
       ELSE Handle(m, Opened(node[n], m.from, "admitting", m.index), {})

\* The leader opens a session on which it will relay rows.  A node that it lists
\* may not subscribe anonymously.  One that takes itself for a member and is not
\* listed gets a notice, since it may never get the row that removed it
\* (rules J12 and J25).
OnSubscribe(n, m) ==
    LET s == node[n]
        listed == m.from \in Listed(s)
        notice == Message("unlisted", n, m.from) @@ [index |-> s.commit]
    IN  /\ AtLeader(n, m, Subscribed) /\ m.index <= End(s) /\ ~Forked(n, m)
        /\ IF m.type = "anonymous" /\ listed
           THEN Handle(m, s, {Error(n, m.from, "ER_PROTOCOL")})
           ELSE Handle(m, Opened(s, m.from, m.type, m.index),
                       IF m.type = "named" /\ ~listed THEN {notice} ELSE {})

\* The leader turns a registration down for a reason outside this specification,
\* such as a name that is taken (rule J17).
Refuse(n, code, m) ==
    /\ AtLeader(n, m, {"join", "register"}) /\ code \in LateErrors
    /\ Handle(m, node[n], {Error(n, m.from, code)})

\* The session with p can go on only from a snapshot.  The leader has compacted
\* rows that p needs, or p asks to register and has been removed since the row
\* that it names.  That request may be an old one, which must not undo the removal.
Outdated(s, p) ==
    IF s.peers[p].at < s.base THEN TRUE
    ELSE /\ s.peers[p].phase = "admitting"
         /\ \E i \in s.peers[p].at + 1 .. s.commit :
               RowAt(s, i).kind = "member" /\ RowAt(s, i).who = p /\ RowAt(s, i).role = "none"

\* The leader writes the membership row that registers joiner p.  After a
\* rebootstrap, p has one already (rules J12 and J25).
Enrol(n, p) ==
    LET s == node[n]
        t == [s EXCEPT !.peers[p].phase  = "enrolled",
                       !.peers[p].quorum = IF FreezesQuorum THEN Quorum(n) ELSE 0]
    IN  /\ InPhase(s, p, {"admitting"}) /\ ~Outdated(s, p)
        /\ IF p \in Listed(s) THEN Do(n, t, {})
           ELSE /\ MayChangeMembers(n)
                /\ Do(n, WithRole(t, p, IF HasLearners THEN "learner" ELSE "voter"), {})

\* Once p's row has committed, the leader stops taking writes, so that its limbo
\* empties and p's tail holds no undecided row (rule J26).
Drain(n, p) ==
    /\ Drains /\ InPhase(node[n], p, {"enrolled"}) /\ p \in Registered(node[n])
    /\ Do(n, [node[n] EXCEPT !.peers[p].phase = "draining"], {})

\* The leader fixes where p's tail ends (Tarantool's stop_vclock).  This is a
\* step of its own, so a transaction can land between the registration and it.
\* A learner may get a shorter tail, since its subscription brings the rest
\* (rule J24).
Capture(n, p, stop) ==
    LET s == node[n] IN
    /\ InPhase(s, p, {IF Drains THEN "draining" ELSE "enrolled"}) /\ p \in Registered(s)
    /\ Drains => Limbo(s) = {}
    /\ IF HasLearners THEN s.peers[p].at <= stop /\ stop <= End(s) ELSE stop = End(s)
    /\ Do(n, [s EXCEPT !.peers[p].phase = "captured", !.peers[p].stop = stop], {})

\* In the design memory-checkpoint, p's tail waits until all its rows are decided.
Undecided(s, p) == ShipsLimbo /\ \E i \in Limbo(s) : i <= s.peers[p].stop

\* The leader ends p's registration by sending it the rows up to the captured
\* stop (rule J24).
SendTail(n, p) ==
    LET s == node[n] IN
    /\ InPhase(s, p, {"captured"}) /\ s.base <= s.peers[p].at /\ ~Undecided(s, p)
    /\ LET at == s.peers[p].at
           stop == s.peers[p].stop
       IN  Do(n, IF On("subscribe-acks") THEN Closed(s, p) ELSE Opened(s, p, "named", at),
              {Batch("tail", n, p, at, Max({at, stop})) @@
                  [commit |-> IF ShipsLimbo THEN Min({s.commit, stop}) ELSE 0]})

\* The leader gives up waiting for its limbo, and fails p's registration
\* (rule J26).
LimboTimeout(n, p) ==
    LET s == node[n]
        code == IF Drains THEN "ER_SYNC_LIMBO_DRAIN_TIMEOUT" ELSE "ER_SYNC_QUORUM_TIMEOUT"
    IN  /\ IF Drains THEN InPhase(s, p, {"draining"}) /\ Limbo(s) # {}
                     ELSE InPhase(s, p, {"captured"}) /\ Undecided(s, p)
        /\ Do(n, Closed(s, p), {Error(n, p, code)})

\* The leader ends a session that cannot go on: it no longer lists p, or p needs
\* a snapshot.  The error sends p back for a fresh ballot (rules J16 and J18).
Evict(n, p) ==
    LET s == node[n]
        unknown == /\ InPhase(s, p, Registering \cup (IF On("rejoin") THEN {"named"} ELSE {}))
                   /\ p \notin Listed(s)
    IN  /\ p \in DOMAIN s.peers
        /\ IF unknown THEN TRUE ELSE Outdated(s, p)
        /\ Do(n, Closed(s, p), {Error(n, p, IF unknown THEN "ER_UNKNOWN_REPLICA" ELSE "ER_XLOG_GAP")})
=============================================================================
