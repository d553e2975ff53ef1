------------------------------- MODULE Synchro -------------------------------
(***************************************************************************)
(* A log with one leader and a quorum, and the ways for a replica to join  *)
(* it under write load.  spec/synchro/README.md has the rules in prose, and     *)
(* impl/synchro has one Go method for each action, of the same name.       *)
(*                                                                         *)
(* A step is atomic, and durable once the node has its initial checkpoint: *)
(* an implementation stores a step before it sends what the step sends.    *)
(* Messages may be lost, duplicated and reordered.  Timers fire at any     *)
(* time.                                                                   *)
(***************************************************************************)
EXTENDS SynchroPolicy, FiniteSets, TLC

CONSTANTS
    Node,  \* the names that Start may use
    Legacy \* nodes of an older version, which take every member for a voter

VARIABLES
    node,   \* the record of each node that has ever started
    net,    \* messages in flight
    history \* ghost: what the properties need to know of the past

vars == <<node, net, history>>

Blank ==
    [up       |-> FALSE,
     startup  |-> "pending",  \* "returned", or the error that it failed with
     data     |-> "none",     \* "memory" once fetched, "disk" from the initial checkpoint on
     \* What survives a crash when data = "disk".
     term |-> 0, vote |-> "", base |-> 0, baseTerm |-> 0, log |-> <<>>, commit |-> 0,
     voters |-> {}, learners |-> {},
     \* Elections.
     role     |-> "follower", \* "candidate", "leader"
     votes    |-> {},
     \* The applier.
     link     |-> "idle",     \* "connecting", "ready", "final", or the request under way
     upstream |-> "",
     listed   |-> FALSE,      \* the leader says that it knows this node
     stale    |-> FALSE,      \* the leader no longer has the rows that this node needs
     behind   |-> -1,         \* rows missing at the last batch, while anonymous
     caughtUp |-> FALSE,
     \* The leader's session with each replica.
     peers    |-> <<>>]

\* A registration goes through the phases "admitting", "enrolled", "draining"
\* (if the variant drains) and "captured".  A subscription is "anonymous" or
\* "named".  The replica is known to hold the log up to `at`.
Session(phase, at) == [phase |-> phase, at |-> at, stop |-> 0, quorum |-> 0]

Registering == {"enrolled", "draining", "captured"}
Subscribed  == {"anonymous", "named"}

Streaming(phase) == phase \in Subscribed \/ (phase \in Registering /\ ~On("subscribe-acks"))
Listening(link)  == link \in Subscribed \/ (link \in {"final", "register"} /\ ~On("subscribe-acks"))

InPhase(s, p, phases)  == p \in DOMAIN s.peers /\ s.peers[p].phase \in phases
Opened(s, p, phase, at) == [s EXCEPT !.peers = (p :> Session(phase, at)) @@ @]
Closed(s, p)           == [s EXCEPT !.peers = [q \in DOMAIN @ \ {p} |-> @[q]]]

Unlinked(s) == [s EXCEPT !.link = "idle", !.upstream = "", !.listed = FALSE, !.behind = -1]

Stopped(s) ==
    IF s.data # "disk" THEN Blank ELSE
    [Blank EXCEPT !.data = "disk", !.term = s.term, !.vote = s.vote, !.base = s.base,
                  !.baseTerm = s.baseTerm, !.log = s.log, !.commit = s.commit,
                  !.voters = s.voters, !.learners = s.learners]

Failed(s, code) == [Stopped(s) EXCEPT !.startup = code]

Voters(n)   == IF n \in Legacy THEN Registered(node[n]) ELSE node[n].voters
Majority(n) == Cardinality(Voters(n)) \div 2 + 1

\* How many acknowledgements commit a row.  A freeze pins an older value.
Quorum(n) ==
    LET peers  == node[n].peers
        pinned == {peers[p].quorum : p \in DOMAIN peers} \ {0}
    IN  IF pinned = {} THEN Majority(n) ELSE Min(pinned)

\* The nodes whose copy of row k counts, the leader's own included.
Ackers(n, k) ==
    LET s == node[n] IN
    {p \in IF On("voter-acks") THEN Voters(n) ELSE Registered(s) :
        p = n \/ (InPhase(s, p, Registering \cup {"named"}) /\ s.peers[p].at >= k)}

Leads(n) == node[n].role = "leader"

\* A leader owns the limbo once its PROMOTE is confirmed.  A drain shuts it.
Writable(n) ==
    LET s == node[n] IN
    /\ Leads(n)
    /\ TermAt(s, s.commit) = s.term
    /\ \A p \in DOMAIN s.peers : s.peers[p].phase # "draining"

MayChangeMembers(n) == Writable(n) /\ (On("one-change") => PendingChanges(node[n]) = {})

WithRole(s, p, role) == Appended(s, [kind |-> "member", term |-> s.term, who |-> p, role |-> role])

-----------------------------------------------------------------------------
\* The two shapes of a step: node n becomes s and sends `out`, of its own
\* accord or on receiving m.

Become(n, s)  == node' = [node EXCEPT ![n] = s]
Do(n, s, out) == Become(n, s) /\ net' = net \cup out /\ UNCHANGED history

Handle(m, s, out) ==
    /\ Become(m.to, s)
    /\ net' \in {net \cup out, (net \ {m}) \cup out}
    /\ UNCHANGED history

Arrived(n, m, types) == m \in net /\ m.to = n /\ m.type \in types /\ node[n].up
Current(n, m, types) == Arrived(n, m, types) /\ m.term = node[n].term
AtLeader(n, m, types)     == Current(n, m, types) /\ Leads(n)
FromUpstream(n, m, types) == Current(n, m, types) /\ m.from = node[n].upstream

Message(type, n, p) == [type |-> type, from |-> n, to |-> p, term |-> node[n].term]
Error(n, p, code)   == Message("error", n, p) @@ [code |-> code]

Batch(type, n, p, after, upto) ==
    Message(type, n, p) @@
        [prev |-> after, prevTerm |-> TermAt(node[n], after), rows |-> Rows(node[n], after, upto)]

\* A snapshot holds confirmed data only.
Snapshot(n, p) ==
    LET s == node[n] IN
    Message("snapshot", n, p) @@
        [index |-> s.commit, indexTerm |-> TermAt(s, s.commit),
         voters |-> s.voters, learners |-> s.learners]

-----------------------------------------------------------------------------
\* Processes and disks.

\* A process starts on whatever its disk holds.  If it was running, it crashed first.
Start(n) ==
    LET s == IF n \in DOMAIN node THEN Stopped(node[n]) ELSE Blank
        nameless == s.data = "disk" /\ n \notin Registered(s)
    IN  /\ node' = (n :> IF nameless /\ ~On("resume")
                         THEN Failed(s, "ER_INSTANCE_NAME_MISMATCH")
                         ELSE [s EXCEPT !.up = TRUE]) @@ node
        /\ UNCHANGED <<net, history>>

\* The operator makes one empty node, once, the first member and leader.
Found(n) ==
    LET promote == [kind |-> "promote", term |-> 1] IN
    /\ node[n] = [Blank EXCEPT !.up = TRUE]
    /\ Become(n, [node[n] EXCEPT
           !.data = "disk", !.term = 1, !.vote = n, !.role = "leader", !.voters = {n},
           !.log = <<promote, [kind |-> "confirm", term |-> 1, upto |-> 1]>>, !.commit = 1])
    /\ history' = [history EXCEPT !.leaders = @ \cup {<<1, n>>},
                                  !.committed = <<[row |-> promote, term |-> 1]>>]
    /\ UNCHANGED net

Crash(n) == node[n].up /\ Do(n, Stopped(node[n]), {})

\* The disk is lost and the identity kept, so the next Start is a rebootstrap.
Wipe(n) == Do(n, Blank, {})

\* The initial checkpoint waits until the limbo is empty.
Checkpoint(n) ==
    /\ node[n].data = "memory" /\ Limbo(node[n]) = {}
    /\ Do(n, [node[n] EXCEPT !.data = "disk"], {})

CheckpointTimeout(n) ==
    /\ node[n].data = "memory" /\ Limbo(node[n]) # {}
    /\ Do(n, Failed(node[n], "ER_SYNC_QUORUM_TIMEOUT"), {})

\* Start-up returns to the application.
Return(n) ==
    LET s == node[n] IN
    /\ s.up /\ s.startup = "pending" /\ s.data = "disk" /\ n \in Registered(s)
    /\ Do(n, [s EXCEPT !.startup = "returned"], {})

\* A later checkpoint lets the node forget the rows up to k.
Compact(n, k) ==
    LET s == node[n] IN
    /\ s.up /\ s.data = "disk" /\ s.base < k /\ k <= s.commit
    /\ Do(n, [s EXCEPT !.base = k, !.baseTerm = TermAt(s, k), !.log = Rows(s, k, End(s))], {})

Lose(m) == m \in net /\ net' = net \ {m} /\ UNCHANGED <<node, history>>

-----------------------------------------------------------------------------
\* The limbo.

Write(n, data) ==
    /\ Writable(n)
    /\ Do(n, Appended(node[n], [kind |-> "txn", term |-> node[n].term, data |-> data]), {})

\* The leader streams rows to a replica; none at all make a heartbeat.
Relay(n, p, after, upto) ==
    LET s == node[n] IN
    /\ p \in DOMAIN s.peers /\ Streaming(s.peers[p].phase)
    /\ s.base <= after /\ after <= upto /\ upto <= End(s)
    /\ Do(n, s, {Batch("rows", n, p, after, upto) @@ [end |-> End(s)]})

OnRows(n, m) ==
    LET s == node[n] IN
    /\ FromUpstream(n, m, {"rows"}) /\ Listening(s.link) /\ Fits(s, m)
    /\ LET last == m.prev + Len(m.rows) IN
       Handle(m, [Merged(s, m) EXCEPT !.behind = IF s.link = "anonymous" THEN m.end - last ELSE @],
              {Message("ack", n, m.from) @@ [index |-> last]})

OnAck(n, m) ==
    LET s == node[n] IN
    /\ AtLeader(n, m, {"ack"}) /\ m.from \in DOMAIN s.peers /\ Streaming(s.peers[m.from].phase)
    /\ m.index <= End(s)
    /\ Handle(m, [s EXCEPT !.peers[m.from].at = Max({@, m.index})], {})

\* The leader commits up to a row of its own term that a quorum holds.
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

\* After a timeout the leader voids its limbo and tells the clients so.
Rollback(n) ==
    LET s == node[n] IN
    /\ ~On("keep-unconfirmed") /\ Leads(n) /\ TermAt(s, s.commit) = s.term /\ Limbo(s) # {}
    /\ Become(n, Appended(s, [kind |-> "rollback", term |-> s.term, after |-> s.commit]))
    /\ history' = [history EXCEPT
           !.aborted = @ \cup {<<i, s.term>> : i \in Limbo(s)},
           !.revived = @ \/ \E i \in Limbo(s) \cap DOMAIN history.committed :
                               history.committed[i].row = RowAt(s, i)]
    /\ UNCHANGED net

-----------------------------------------------------------------------------
\* Elections.

Electors(n) == IF On("voter-votes") THEN Voters(n) ELSE Registered(node[n])

\* A node's own table may be the only one that has, or lacks, the change to its
\* role.  So it takes part whatever that role is, and the count leaves it out.
TakesPart(n) == node[n].data = "disk" /\ (On("always-vote") \/ n \in Voters(n))

Campaign(n) ==
    LET s == node[n] IN
    /\ s.up /\ ~Leads(n) /\ TakesPart(n)
    /\ Do(n, [Unlinked(s) EXCEPT !.term = @ + 1, !.vote = n, !.role = "candidate", !.votes = {n}],
          {[type |-> "canvass", from |-> n, to |-> p, term |-> s.term + 1,
            index |-> End(s), indexTerm |-> LastTerm(s)] : p \in Electors(n) \ {n}})

\* Any message of a later term ends what the node was doing in its own, and is
\* then handled like the rest.  A connection that awaits its ballot survives.
ObserveTerm(n, m) ==
    LET s == node[n] IN
    /\ m \in net /\ m.to = n /\ s.up /\ m.term > s.term
    /\ Handle(m, [(IF s.link = "connecting" THEN s ELSE Unlinked(s)) EXCEPT
                    !.term = m.term, !.vote = "", !.role = "follower", !.votes = {}, !.peers = <<>>], {})

OnCanvass(n, m) ==
    LET s == node[n] IN
    /\ Current(n, m, {"canvass"}) /\ TakesPart(n) /\ s.vote \in {"", m.from}
    /\ m.indexTerm > LastTerm(s) \/ (m.indexTerm = LastTerm(s) /\ m.index >= End(s))
    /\ Handle(m, [s EXCEPT !.vote = m.from], {Message("vote", n, m.from)})

OnVote(n, m) ==
    /\ Current(n, m, {"vote"}) /\ node[n].role = "candidate"
    /\ Handle(m, [node[n] EXCEPT !.votes = @ \cup {m.from}], {})

\* The winner writes PROMOTE.  Confirming that row commits all before it.
Promote(n) ==
    LET s == node[n] IN
    /\ s.role = "candidate" /\ Cardinality(s.votes \cap Electors(n)) >= Majority(n)
    /\ Become(n, [Appended(s, [kind |-> "promote", term |-> s.term]) EXCEPT
                     !.role = "leader", !.votes = {}])
    /\ history' = [history EXCEPT !.leaders = @ \cup {<<s.term, n>>}]
    /\ UNCHANGED net

-----------------------------------------------------------------------------
\* The applier: it connects, reads the ballot, and makes the policy's request.

\* A leader or a candidate that connects to another node stands down.
Connect(n, p) ==
    LET s == node[n] IN
    /\ s.up /\ s.link = "idle" /\ s.data # "memory" /\ p # n
    /\ Do(n, [s EXCEPT !.link = "connecting", !.upstream = p,
                        !.role = "follower", !.votes = {}, !.peers = <<>>],
          {Message("connect", n, p)})

Disconnect(n) == node[n].link # "idle" /\ Do(n, Unlinked(node[n]), {})

OnBallot(n, m) ==
    /\ FromUpstream(n, m, {"ballot"}) /\ node[n].link = "connecting"
    /\ Handle(m, [node[n] EXCEPT !.link = "ready", !.listed = m.listed /\ On("ballot")], {})

\* "anonymous" and "named" are the two forms of SUBSCRIBE.  The committed rows
\* are in every later leader's log, so a stream can always start after them.
Request(n) ==
    LET s == node[n]
        request == NextRequest(n, s)
    IN  /\ s.link = "ready"
        /\ Do(n, [s EXCEPT !.link = request],
              {Message(request, n, s.upstream) @@ [index |-> s.commit, indexTerm |-> TermAt(s, s.commit)]})

OnSnapshot(n, m) ==
    LET s == node[n]
        t == [Installed(s, m) EXCEPT !.stale = FALSE]
    IN  /\ FromUpstream(n, m, {"snapshot"}) /\ s.link \in {"join", "fetch"}
        /\ Handle(m, IF s.link = "join" THEN [t EXCEPT !.link = "final"]
                     ELSE [Unlinked(t) EXCEPT !.data = IF @ = "disk" THEN @ ELSE "memory"], {})

\* The rows that end a JOIN or a REGISTER.
OnTail(n, m) ==
    LET s == node[n] IN
    /\ FromUpstream(n, m, {"tail"}) /\ s.link \in {"final", "register"} /\ Fits(s, m)
    /\ LET t == [Committed(Merged(s, m), m.commit) EXCEPT
                    !.data = IF @ = "disk" THEN @ ELSE "memory", !.listed = TRUE]
       IN  Handle(m, IF ~On("subscribe-acks") THEN [t EXCEPT !.link = "named"]
                     ELSE IF s.link = "final" THEN Unlinked(t)
                     ELSE [t EXCEPT !.link = "ready"], {})

OnError(n, m) ==
    LET s == node[n] IN
    /\ FromUpstream(n, m, {"error"})
    /\ IF Retriable(m.code)
       THEN Handle(m, [Unlinked(s) EXCEPT !.stale = (m.code = "ER_XLOG_GAP")], {})
       ELSE /\ s.link \in {"join", "final", "register", "anonymous"} \/ m.code = "ER_SPLIT_BRAIN"
            /\ Handle(m, Failed(s, m.code), {})

\* An anonymous subscriber finds itself within `lag` rows, and goes to register.
CatchUp(n, lag) ==
    LET s == node[n] IN
    /\ s.link = "anonymous" /\ 0 <= s.behind /\ s.behind <= lag
    /\ Do(n, [Unlinked(s) EXCEPT !.caughtUp = TRUE], {})

CatchUpTimeout(n) ==
    LET s == node[n] IN
    /\ s.link = "anonymous" /\ s.startup = "pending" /\ Variant # "catchup-forever"
    /\ Do(n, CASE Variant = "catchup-error"      -> Failed(s, "ER_TIMEOUT")
               [] Variant = "catchup-background" -> [s EXCEPT !.startup = "returned"]
               [] Variant = "catchup-register"   -> [Unlinked(s) EXCEPT !.caughtUp = TRUE], {})

-----------------------------------------------------------------------------
\* The leader's side of a bootstrap.

\* A new connection ends the old one's session.
OnConnect(n, m) ==
    /\ Arrived(n, m, {"connect"}) /\ Leads(n) /\ m.term <= node[n].term
    /\ Handle(m, Closed(node[n], m.from),
              {Message("ballot", n, m.from) @@ [listed |-> m.from \in Listed(node[n])]})

OnFetch(n, m) == AtLeader(n, m, {"fetch"}) /\ Handle(m, node[n], {Snapshot(n, m.from)})

OnJoin(n, m) ==
    /\ AtLeader(n, m, {"join"})
    /\ Handle(m, Opened(node[n], m.from, "admitting", node[n].commit), {Snapshot(n, m.from)})

\* The sender of request m has committed a history other than the leader's.
Forked(n, m) == On("same-history") /\ Contradicts(node[n], m)

\* Neither history may replace the other, so the sender is told to stop.
OnFork(n, m) ==
    /\ AtLeader(n, m, Subscribed \cup {"register"}) /\ Forked(n, m)
    /\ Handle(m, Closed(node[n], m.from), {Error(n, m.from, "ER_SPLIT_BRAIN")})

OnRegister(n, m) ==
    /\ AtLeader(n, m, {"register"}) /\ m.index <= End(node[n]) /\ ~Forked(n, m)
    /\ IF m.from \in Listed(node[n])
       THEN Handle(m, node[n], {Error(n, m.from, "ER_REPLICA_NOT_ANON")})
       ELSE Handle(m, Opened(node[n], m.from, "admitting", m.index), {})

OnSubscribe(n, m) ==
    /\ AtLeader(n, m, Subscribed) /\ m.index <= End(node[n]) /\ ~Forked(n, m)
    /\ IF m.type = "anonymous" /\ m.from \in Listed(node[n])
       THEN Handle(m, node[n], {Error(n, m.from, "ER_PROTOCOL")})
       ELSE Handle(m, Opened(node[n], m.from, m.type, m.index), {})

Refuse(n, code, m) ==
    /\ AtLeader(n, m, {"join", "register"}) /\ code \in LateErrors
    /\ Handle(m, node[n], {Error(n, m.from, code)})

\* The leader writes the replica's row.  A rebootstrap has one already.
Enrol(n, p) ==
    LET s == node[n]
        t == [s EXCEPT !.peers[p].phase  = "enrolled",
                       !.peers[p].quorum = IF FreezesQuorum THEN Quorum(n) ELSE 0]
    IN  /\ InPhase(s, p, {"admitting"})
        /\ IF p \in Listed(s) THEN Do(n, t, {})
           ELSE /\ MayChangeMembers(n)
                /\ Do(n, WithRole(t, p, IF HasLearners THEN "learner" ELSE "voter"), {})

\* With the row committed, the leader stops taking writes.
Drain(n, p) ==
    /\ Drains /\ InPhase(node[n], p, {"enrolled"}) /\ p \in Registered(node[n])
    /\ Do(n, [node[n] EXCEPT !.peers[p].phase = "draining"], {})

\* The leader reads stop_vclock.  This is a step of its own, so a transaction
\* can land between the registration and it.  A learner may get a shorter tail.
Capture(n, p, stop) ==
    LET s == node[n] IN
    /\ InPhase(s, p, {IF Drains THEN "draining" ELSE "enrolled"}) /\ p \in Registered(s)
    /\ Drains => Limbo(s) = {}
    /\ IF HasLearners THEN s.peers[p].at <= stop /\ stop <= End(s) ELSE stop = End(s)
    /\ Do(n, [s EXCEPT !.peers[p].phase = "captured", !.peers[p].stop = stop], {})

\* A checkpoint in memory is complete when its last transaction is decided.
Undecided(s, p) == ShipsLimbo /\ \E i \in Limbo(s) : i <= s.peers[p].stop

SendTail(n, p) ==
    LET s == node[n] IN
    /\ InPhase(s, p, {"captured"}) /\ s.base <= s.peers[p].at /\ ~Undecided(s, p)
    /\ LET at == s.peers[p].at
           stop == s.peers[p].stop
       IN  Do(n, IF On("subscribe-acks") THEN Closed(s, p) ELSE Opened(s, p, "named", at),
              {Batch("tail", n, p, at, Max({at, stop})) @@
                  [commit |-> IF ShipsLimbo THEN Min({s.commit, stop}) ELSE 0]})

\* The leader gives up waiting for its limbo.
LimboTimeout(n, p) ==
    LET s == node[n]
        code == IF Drains THEN "ER_SYNC_LIMBO_DRAIN_TIMEOUT" ELSE "ER_SYNC_QUORUM_TIMEOUT"
    IN  /\ IF Drains THEN InPhase(s, p, {"draining"}) /\ Limbo(s) # {}
                     ELSE InPhase(s, p, {"captured"}) /\ Undecided(s, p)
        /\ Do(n, Closed(s, p), {Error(n, p, code)})

\* The leader ends a session whose replica has lost its row, or needs rows that are gone.
Evict(n, p) ==
    LET s == node[n]
        unknown == /\ InPhase(s, p, Registering \cup (IF On("rejoin") THEN {"named"} ELSE {}))
                   /\ p \notin Listed(s)
    IN  /\ p \in DOMAIN s.peers
        /\ IF unknown THEN TRUE ELSE s.peers[p].at < s.base
        /\ Do(n, Closed(s, p), {Error(n, p, IF unknown THEN "ER_UNKNOWN_REPLICA" ELSE "ER_XLOG_GAP")})

\* The leader makes a voter of a learner that is subscribed and within `lag` rows.
Admit(n, p, lag) ==
    LET s == node[n] IN
    /\ p \in s.learners /\ InPhase(s, p, {"named"}) /\ End(s) - s.peers[p].at <= lag
    /\ MayChangeMembers(n) /\ \A i \in PendingChanges(s) : RowAt(s, i).who # p
    /\ Do(n, WithRole(s, p, "voter"), {})

Demote(n, p) ==
    /\ HasLearners /\ p \in node[n].voters \ {n} /\ MayChangeMembers(n)
    /\ Do(n, WithRole(node[n], p, "learner"), {})

Expel(n, p) ==
    /\ p \in Registered(node[n]) \ {n} /\ MayChangeMembers(n)
    /\ Do(n, WithRole(node[n], p, "none"), {})

\* A member, perhaps the leader itself, has moved.  The row that carries its new
\* address repeats its role.  No step reads an address, so rows here have none.
Readdress(n, p) ==
    LET s == node[n] IN
    /\ p \in Registered(s) /\ MayChangeMembers(n) /\ \A i \in PendingChanges(s) : RowAt(s, i).who # p
    /\ Do(n, WithRole(s, p, IF p \in s.voters THEN "voter" ELSE "learner"), {})

-----------------------------------------------------------------------------

Init ==
    /\ node = <<>>
    /\ net = {}
    /\ history = [committed |-> <<>>, \* each committed row, and the term that confirmed it
                  leaders   |-> {},
                  aborted   |-> {},
                  revived   |-> FALSE,
                  volatile  |-> FALSE]

Next ==
    \/ \E n \in Node : Start(n)
    \/ \E m \in net : Lose(m)
    \/ \E n \in DOMAIN node :
        \/ Found(n) \/ Crash(n) \/ Wipe(n) \/ Checkpoint(n) \/ CheckpointTimeout(n) \/ Return(n)
        \/ Rollback(n) \/ Campaign(n) \/ Promote(n)
        \/ Disconnect(n) \/ Request(n) \/ CatchUpTimeout(n)
        \/ \E k \in Nat : Write(n, k) \/ Confirm(n, k) \/ Compact(n, k) \/ CatchUp(n, k)
        \/ \E p \in Node :
            \/ Connect(n, p) \/ Enrol(n, p) \/ Drain(n, p) \/ SendTail(n, p)
            \/ LimboTimeout(n, p) \/ Evict(n, p) \/ Demote(n, p) \/ Expel(n, p) \/ Readdress(n, p)
            \/ \E k \in Nat : Capture(n, p, k) \/ Admit(n, p, k) \/ \E j \in Nat : Relay(n, p, j, k)
        \/ \E m \in net :
            \/ ObserveTerm(n, m) \/ OnRows(n, m) \/ OnAck(n, m) \/ OnCanvass(n, m) \/ OnVote(n, m)
            \/ OnBallot(n, m) \/ OnSnapshot(n, m) \/ OnTail(n, m) \/ OnError(n, m)
            \/ OnConnect(n, m) \/ OnFetch(n, m) \/ OnJoin(n, m) \/ OnRegister(n, m)
            \/ OnSubscribe(n, m) \/ OnFork(n, m) \/ \E code \in LateErrors : Refuse(n, code, m)

Spec == Init /\ [][Next]_vars

-----------------------------------------------------------------------------
\* Safety.  The properties that speak of progress are in MCSynchro.

OneLeaderPerTerm == \A x, y \in history.leaders : x[1] = y[1] => x = y

\* A leader holds every row that was committed in its term or before.
NoCommitLost ==
    \A n \in DOMAIN node : Leads(n) =>
        LET s == node[n] IN
        \A i \in s.commit + 1 .. Len(history.committed) :
            history.committed[i].term <= s.term =>
                i <= End(s) /\ RowAt(s, i) = history.committed[i].row

\* What any node takes for committed was committed.
CommitsAgree ==
    \A n \in DOMAIN node :
        LET s == node[n] IN
        /\ s.commit <= Len(history.committed)
        /\ s.base > 0 => s.baseTerm = history.committed[s.base].row.term
        /\ \A i \in s.base + 1 .. s.commit : RowAt(s, i) = history.committed[i].row

\* Every commit was on the disks of a quorum when it was confirmed.
CommitsAreDurable == ~history.volatile

\* A transaction that was reported as rolled back never commits.
RollbackIsFinal == ~history.revived
=============================================================================
