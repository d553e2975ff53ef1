------------------------------- MODULE Synchro -------------------------------
(***************************************************************************)
(* Synchro: a log with one leader and a quorum, and the ways for a replica *)
(* to join it under write load.  spec/synchro/README.md has the numbered   *)
(* rules, and impl/synchro/replica has one Go method for each action, of   *)
(* the same name.                                                          *)
(*                                                                         *)
(* The log works as Raft's does, in Tarantool's words.  A row is a log     *)
(* entry, and the limbo is the entries that are not committed yet.  The    *)
(* applier is a follower's side of its link to the leader, its upstream.   *)
(* A ballot is the leader's greeting on a new link, and has nothing to do  *)
(* with votes.                                                             *)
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
     \* What survives a crash when data = "disk".  SynchroLog explains the log.
     term |-> 0, vote |-> "", base |-> 0, baseTerm |-> 0, log |-> <<>>, commit |-> 0,
     voters |-> {}, learners |-> {},
     \* Elections.
     role     |-> "follower", \* "candidate", "leader"
     votes    |-> {},         \* who has voted for this candidate
     \* The applier.
     link     |-> "idle",     \* "connecting", "ready", "final", or the request under way
     upstream |-> "",         \* the node that it takes for the leader
     listed   |-> FALSE,      \* the leader says that it knows this node
     stale    |-> FALSE,      \* the leader no longer has the rows that this node needs
     behind   |-> -1,         \* rows missing at the last batch, while anonymous
     caughtUp |-> FALSE,      \* its anonymous phase is over
     \* The leader's session with each replica.
     peers    |-> <<>>]

\* A registration goes through the phases "admitting", "enrolled", "draining"
\* (if the variant drains) and "captured".  A subscription is "anonymous" or
\* "named".  The replica is known to hold the log up to `at`, Raft's match index.
\* `stop` is the end of its tail, and `quorum` a frozen quorum; 0 stands for none.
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

\* How many acknowledgements commit a row.  It is a majority, unless the design
\* freezes an older value during a registration.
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

\* A leader takes writes once its PROMOTE is confirmed, unless it is draining.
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

\* An operator starts node n on whatever its disk holds, so that it can join or
\* come back.  If it was running, it has crashed first (rules J3 and J14).
Start(n) ==
    LET s == IF n \in DOMAIN node THEN Stopped(node[n]) ELSE Blank
        nameless == s.data = "disk" /\ n \notin Registered(s)
    IN  /\ node' = (n :> IF nameless /\ ~On("resume")
                         THEN Failed(s, "ER_INSTANCE_NAME_MISMATCH")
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

-----------------------------------------------------------------------------
\* Replication.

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

\* A node may not have heard of its own promotion or demotion. So it votes and
\* campaigns even if it thinks that it is a learner, and the candidate decides
\* whose votes count.
TakesPart(n) == node[n].data = "disk" /\ (On("always-vote") \/ n \in Voters(n))

\* A node that wants to lead begins a new term, votes for itself, and asks the
\* others for their votes.  A canvass is Raft's RequestVote (rules J6 and J9).
Campaign(n) ==
    LET s == node[n] IN
    /\ s.up /\ ~Leads(n) /\ TakesPart(n)
    /\ Do(n, [Unlinked(s) EXCEPT !.term = @ + 1, !.vote = n, !.role = "candidate", !.votes = {n}],
          {[type |-> "canvass", from |-> n, to |-> p, term |-> s.term + 1,
            index |-> End(s), indexTerm |-> LastTerm(s)] : p \in Electors(n) \ {n}})

\* Any node that sees a message of a later term moves on to that term, and ends
\* what it was doing in its own.  The message is then handled like any other.
\* Only a link that awaits its ballot survives, since the ballot brings the
\* leader's term (rule J23).
ObserveTerm(n, m) ==
    LET s == node[n] IN
    /\ m \in net /\ m.to = n /\ s.up /\ m.term > s.term
    /\ Handle(m, [(IF s.link = "connecting" THEN s ELSE Unlinked(s)) EXCEPT
                    !.term = m.term, !.vote = "", !.role = "follower", !.votes = {}, !.peers = <<>>], {})

\* A node gives its one vote of the term to a candidate whose log is at least as
\* new as its own, so that the winner holds every committed row (rule J6).
OnCanvass(n, m) ==
    LET s == node[n] IN
    /\ Current(n, m, {"canvass"}) /\ TakesPart(n) /\ s.vote \in {"", m.from}
    /\ m.indexTerm > LastTerm(s) \/ (m.indexTerm = LastTerm(s) /\ m.index >= End(s))
    /\ Handle(m, [s EXCEPT !.vote = m.from], {Message("vote", n, m.from)})

\* A candidate notes a vote, for Promote to count (rule J6).
OnVote(n, m) ==
    /\ Current(n, m, {"vote"}) /\ node[n].role = "candidate"
    /\ Handle(m, [node[n] EXCEPT !.votes = @ \cup {m.from}], {})

\* A candidate with a majority becomes the leader.  It writes a PROMOTE, because
\* only a row of its own term can commit those of earlier terms (rule J8).
Promote(n) ==
    LET s == node[n] IN
    /\ s.role = "candidate" /\ Cardinality(s.votes \cap Electors(n)) >= Majority(n)
    /\ Become(n, [Appended(s, [kind |-> "promote", term |-> s.term]) EXCEPT
                     !.role = "leader", !.votes = {}])
    /\ history' = [history EXCEPT !.leaders = @ \cup {<<s.term, n>>}]
    /\ UNCHANGED net

-----------------------------------------------------------------------------
\* The applier: it connects, reads the ballot, and makes the policy's request.

\* A node with no link asks p, whom it takes for the leader, for a ballot.  A
\* leader or a candidate that does so steps down (rule J21).
Connect(n, p) ==
    LET s == node[n] IN
    /\ s.up /\ s.link = "idle" /\ s.data # "memory" /\ p # n
    /\ Do(n, [s EXCEPT !.link = "connecting", !.upstream = p,
                        !.role = "follower", !.votes = {}, !.peers = <<>>],
          {Message("connect", n, p)})

\* A node gives up on its upstream, as it would after a silence, so that it can
\* connect again (rule J21).
Disconnect(n) == node[n].link # "idle" /\ Do(n, Unlinked(node[n]), {})

\* A node learns from the ballot whether the leader already lists it, so that it
\* does not register twice (rule J15).
OnBallot(n, m) ==
    /\ FromUpstream(n, m, {"ballot"}) /\ node[n].link = "connecting"
    /\ Handle(m, [node[n] EXCEPT !.link = "ready", !.listed = m.listed /\ On("ballot")], {})

\* A node that has read the ballot asks for what the policy names (rule J10).
\* "anonymous" and "named" are the two forms of SUBSCRIBE.  The request names
\* the last committed row: every later leader holds it, so a stream can start
\* there.
Request(n) ==
    LET s == node[n]
        request == NextRequest(n, s)
    IN  /\ s.link = "ready"
        /\ Do(n, [s EXCEPT !.link = request],
              {Message(request, n, s.upstream) @@ [index |-> s.commit, indexTerm |-> TermAt(s, s.commit)]})

\* A node that is empty, or behind the leader's log, takes in the leader's
\* committed data (rule J11).
OnSnapshot(n, m) ==
    LET s == node[n]
        t == [Installed(s, m) EXCEPT !.stale = FALSE]
    IN  /\ FromUpstream(n, m, {"snapshot"}) /\ s.link \in {"join", "fetch"}
        /\ Handle(m, IF s.link = "join" THEN [t EXCEPT !.link = "final"]
                     ELSE [Unlinked(t) EXCEPT !.data = IF @ = "disk" THEN @ ELSE "memory"], {})

\* A joiner takes in the rows that end its JOIN or its REGISTER, and so learns
\* that it is registered (rule J24).
OnTail(n, m) ==
    LET s == node[n] IN
    /\ FromUpstream(n, m, {"tail"}) /\ s.link \in {"final", "register"} /\ Fits(s, m)
    /\ LET t == [Committed(Merged(s, m), m.commit) EXCEPT
                    !.data = IF @ = "disk" THEN @ ELSE "memory", !.listed = TRUE]
       IN  Handle(m, IF ~On("subscribe-acks") THEN [t EXCEPT !.link = "named"]
                     ELSE IF s.link = "final" THEN Unlinked(t)
                     ELSE [t EXCEPT !.link = "ready"], {})

\* A node that the leader has turned down drops the link, if a fresh ballot may
\* help.  Any other error stops a joiner, and a contradicted history stops any
\* node (rules J16 and J17).
OnError(n, m) ==
    LET s == node[n] IN
    /\ FromUpstream(n, m, {"error"})
    /\ IF Retriable(m.code)
       THEN Handle(m, [Unlinked(s) EXCEPT !.stale = (m.code = "ER_XLOG_GAP")], {})
       ELSE /\ s.link \in {"join", "final", "register", "anonymous"} \/ m.code = "ER_SPLIT_BRAIN"
            /\ Handle(m, Failed(s, m.code), {})

\* An anonymous subscriber finds itself within `lag` rows and goes to register,
\* so that the new quorum has little to wait for (rule J27).
CatchUp(n, lag) ==
    LET s == node[n] IN
    /\ s.link = "anonymous" /\ 0 <= s.behind /\ s.behind <= lag
    /\ Do(n, [Unlinked(s) EXCEPT !.caughtUp = TRUE], {})

\* An anonymous subscriber gives up on catching up.  Its variant says what it
\* does instead (rule J27).
CatchUpTimeout(n) ==
    LET s == node[n] IN
    /\ s.link = "anonymous" /\ s.startup = "pending" /\ Variant # "catchup-forever"
    /\ Do(n, CASE Variant = "catchup-error"      -> Failed(s, "ER_TIMEOUT")
               [] Variant = "catchup-background" -> [s EXCEPT !.startup = "returned"]
               [] Variant = "catchup-register"   -> [Unlinked(s) EXCEPT !.caughtUp = TRUE], {})

-----------------------------------------------------------------------------
\* The leader's side of a bootstrap.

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
\* may not subscribe anonymously (rule J12).
OnSubscribe(n, m) ==
    /\ AtLeader(n, m, Subscribed) /\ m.index <= End(node[n]) /\ ~Forked(n, m)
    /\ IF m.type = "anonymous" /\ m.from \in Listed(node[n])
       THEN Handle(m, node[n], {Error(n, m.from, "ER_PROTOCOL")})
       ELSE Handle(m, Opened(node[n], m.from, m.type, m.index), {})

\* The leader turns a registration down for a reason outside this specification,
\* such as a name that is taken (rule J17).
Refuse(n, code, m) ==
    /\ AtLeader(n, m, {"join", "register"}) /\ code \in LateErrors
    /\ Handle(m, node[n], {Error(n, m.from, code)})

\* The leader writes the membership row that registers joiner p.  After a
\* rebootstrap, p has one already (rule J12).
Enrol(n, p) ==
    LET s == node[n]
        t == [s EXCEPT !.peers[p].phase  = "enrolled",
                       !.peers[p].quorum = IF FreezesQuorum THEN Quorum(n) ELSE 0]
    IN  /\ InPhase(s, p, {"admitting"})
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

\* The leader ends a session that cannot go on: it no longer lists p, or has
\* compacted rows that p needs.  The error sends p back for a fresh ballot
\* (rules J16 and J18).
Evict(n, p) ==
    LET s == node[n]
        unknown == /\ InPhase(s, p, Registering \cup (IF On("rejoin") THEN {"named"} ELSE {}))
                   /\ p \notin Listed(s)
    IN  /\ p \in DOMAIN s.peers
        /\ IF unknown THEN TRUE ELSE s.peers[p].at < s.base
        /\ Do(n, Closed(s, p), {Error(n, p, IF unknown THEN "ER_UNKNOWN_REPLICA" ELSE "ER_XLOG_GAP")})

\* The leader makes a voter of a learner that is subscribed and within `lag`
\* rows, so that the larger quorum need not wait for it (rule J13).
Admit(n, p, lag) ==
    LET s == node[n] IN
    /\ p \in s.learners /\ InPhase(s, p, {"named"}) /\ End(s) - s.peers[p].at <= lag
    /\ MayChangeMembers(n) /\ \A i \in PendingChanges(s) : RowAt(s, i).who # p
    /\ Do(n, WithRole(s, p, "voter"), {})

\* The leader makes a learner of another voter, such as one that lags, so that
\* no quorum needs it (rule J13).
Demote(n, p) ==
    /\ HasLearners /\ p \in node[n].voters \ {n} /\ MayChangeMembers(n)
    /\ Do(n, WithRole(node[n], p, "learner"), {})

\* The leader removes another member, at an operator's request
\* (rules J13 and J25).
Expel(n, p) ==
    /\ p \in Registered(node[n]) \ {n} /\ MayChangeMembers(n)
    /\ Do(n, WithRole(node[n], p, "none"), {})

\* The leader replicates the new address of a member, perhaps its own, so that
\* the others can dial it.  The row repeats the member's role.  No step reads an
\* address, so rows here have none (rule J29).
Readdress(n, p) ==
    LET s == node[n] IN
    /\ p \in Registered(s) /\ MayChangeMembers(n) /\ \A i \in PendingChanges(s) : RowAt(s, i).who # p
    /\ Do(n, WithRole(s, p, IF p \in s.voters THEN "voter" ELSE "learner"), {})

-----------------------------------------------------------------------------

Init ==
    /\ node = <<>>
    /\ net = {}
    /\ history = [committed |-> <<>>, \* each committed row, and the term that confirmed it
                  leaders   |-> {},   \* each <<term, leader>> so far
                  aborted   |-> {},   \* each <<index, term>> that a ROLLBACK has voided
                  revived   |-> FALSE, \* some row was both voided and committed
                  volatile  |-> FALSE] \* some commit rested on a copy in memory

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
