------------------------------ MODULE MCSynchro ------------------------------
(***************************************************************************)
(* Bounded models of Synchro.  Every step here is a step of Synchro!Next;  *)
(* this module only chooses among them, in three ways.                     *)
(*                                                                         *)
(*  - A run starts with the script that Setup names.  It builds the        *)
(*    cluster from nothing with ordinary steps, checked like the rest.     *)
(*  - A message is handled, or lost if it cannot be, before anything else  *)
(*    happens.  Delay shows as a sender that waits.  MCSynchroFree has     *)
(*    reordering and duplicates.                                           *)
(*  - An action named in Eager is taken as soon as it can be.  All others  *)
(*    interleave freely, within the budgets.                               *)
(***************************************************************************)
EXTENDS MCSynchroSteps

CONSTANTS
    Setup, Eager,
    Writes, Timeouts, Rollbacks, Refusals, Demotions, Expulsions, Readdressings, Compactions,
    Crashes, Crashable,    \* these nodes crash at any point, and start again
    Wipes,                 \* ... or lose their disks
    Elections, Candidates,
    Deaf,                  \* these may miss a call for votes, and so stay in an old term
    Cuts,                  \* the leader may, once, stop relaying to one of these sets
    SplitBatches           \* a relay may stop short of the end of the log

VARIABLES
    pc,    \* position in the script
    spent, \* how much of each budget has been used
    cut,   \* who gets no more rows
    move   \* the last move, so that a counterexample can be replayed on the Go code

\* Nothing reads `move`, so states that differ only in it have the same future.
View == <<vars, pc, spent, cut>>

Move(do, n, p, k) == [do |-> do, n |-> n, p |-> p, k |-> k]
Own(do, n)        == Move(do, n, "", 0)

\* In a script, Settle stands for the protocol's own moves until there are none.
Settle    == Own("Settle", "")
Joins(n)  == <<Own("Start", n), Settle>>
One       == <<Own("Start", "a"), Own("Found", "a"), Settle>>
Two       == One \o Joins("b")
Three     == Two \o Joins("c")

Script ==
    CASE Setup = "one+1"       -> One \o <<Own("Start", "b")>>
      [] Setup = "one+2"       -> One \o <<Own("Start", "b"), Own("Start", "c")>>
      [] Setup = "two+1"       -> Two \o <<Own("Start", "c")>>
      [] Setup = "three"       -> Three
      [] Setup = "three+1"     -> Three \o <<Own("Start", "d")>>
      [] Setup = "three+2"     -> Three \o <<Own("Start", "d"), Own("Start", "e")>>
      [] Setup = "four"        -> Three \o Joins("d")
      [] Setup = "degraded+1"  -> Three \o <<Own("Crash", "c"), Own("Start", "d")>>
      [] Setup = "rebootstrap" -> Three \o <<Own("Wipe", "c"), Own("Start", "c")>>

Scripted == pc <= Len(Script)

Budget ==
    [Write |-> Writes, Timeout |-> Timeouts, Rollback |-> Rollbacks, Refuse |-> Refusals,
     Demote |-> Demotions, Expel |-> Expulsions, Compact |-> Compactions, Crash |-> Crashes,
     Wipe |-> Wipes, Readdress |-> Readdressings, Campaign |-> Elections]

Account(do) == IF do \in {"CheckpointTimeout", "CatchUpTimeout", "LimboTimeout"} THEN "Timeout" ELSE do

Apply(x) ==
    LET n == x.n
        p == x.p
    IN  CASE x.do = "Relay"      -> Relay(n, p, node[n].peers[p].at, x.k)
          [] x.do = "Confirm"    -> Confirm(n, x.k)
          [] x.do = "Connect"    -> Connect(n, p)
          [] x.do = "Request"    -> Request(n)
          [] x.do = "Leave"      -> Leave(n)
          [] x.do = "Checkpoint" -> Checkpoint(n)
          [] x.do = "Return"     -> Return(n)
          [] x.do = "CatchUp"    -> CatchUp(n, x.k)
          [] x.do = "Evict"      -> Evict(n, p)
          [] x.do = "Admit"      -> Admit(n, p, x.k)
          [] x.do = "Enrol"      -> Enrol(n, p)
          [] x.do = "Drain"      -> Drain(n, p)
          [] x.do = "Capture"    -> Capture(n, p, x.k)
          [] x.do = "SendTail"   -> SendTail(n, p)
          [] x.do = "Promote"    -> Promote(n)
          [] x.do = "Disconnect" -> Disconnect(n)
          [] x.do = "Write"      -> Write(n, x.k)
          [] x.do = "Campaign"   -> Campaign(n)
          [] x.do = "Start"      -> Start(n)
          [] x.do = "Crash"      -> Crash(n)
          [] x.do = "Wipe"       -> Wipe(n)
          [] x.do = "Found"      -> Found(n)
          [] x.do = "Rollback"   -> Rollback(n)
          [] x.do = "Demote"     -> Demote(n, p)
          [] x.do = "Expel"      -> Expel(n, p)
          [] x.do = "Readdress"  -> Readdress(n, p)
          [] x.do = "Compact"    -> Compact(n, x.k)
          [] x.do = "CheckpointTimeout" -> CheckpointTimeout(n)
          [] x.do = "CatchUpTimeout"    -> CatchUpTimeout(n)
          [] x.do = "LimboTimeout"      -> LimboTimeout(n, p)

-----------------------------------------------------------------------------
\* The moves that may be tried.  These stand in for timers and failure detectors, so
\* unlike the actions they may look at two nodes at once.

Leaders == {n \in DOMAIN node : Leads(n)}

Hears(p, n) ==
    p \notin cut /\ node[p].upstream = n /\ node[p].term = node[n].term /\ Listening(node[p].link)

SessionMoves(n, p) ==
    LET s == node[n]
        at == s.peers[p].at
        relays == IF at >= End(s) \/ ~Hears(p, n) THEN {}
                  ELSE IF SplitBatches THEN at + 1 .. End(s) ELSE {End(s)}
    IN  {Move("Relay", n, p, k) : k \in relays} \cup {Move("Evict", n, p, 0)} \cup
        IF s.peers[p].phase \in Subscribed THEN {Move("Admit", n, p, 0)}
        ELSE {Move(do, n, p, 0) : do \in {"Enrol", "Drain", "SendTail"}} \cup
             {Move("Capture", n, p, k) : k \in {at, End(s)}}

NodeMoves(n) ==
    LET s == node[n] IN
    IF ~s.up THEN
        \* A node starts again after a crash or a late check, but after no other error.
        IF n \in Crashable /\ s.startup \in LateErrors \cup {"pending"} THEN {Own("Start", n)} ELSE {}
    ELSE
        (IF s.startup = "pending" THEN {Own("Checkpoint", n), Own("Return", n)} ELSE {}) \cup
        (IF s.role = "candidate" THEN {Own("Promote", n)} ELSE {}) \cup
        IF Leads(n) THEN
            {Move("Confirm", n, "", k) : k \in Limbo(s)} \cup
            UNION {SessionMoves(n, p) : p \in DOMAIN s.peers}
        ELSE IF s.link = "idle" THEN
            {Move("Connect", n, p, 0) : p \in {l \in Leaders : node[l].term >= s.term}}
        ELSE IF s.link = "ready" THEN {Own("Request", n), Own("Leave", n)}
        ELSE IF n \notin DOMAIN node[s.upstream].peers THEN {Own("Disconnect", n)}
        ELSE IF s.link = "anonymous" THEN {Own("CatchUp", n)}
        ELSE {}

\* What the protocol does of its own accord, short of a timeout.
Offered  == UNION {NodeMoves(n) : n \in DOMAIN node}
Progress == {x \in Offered : ENABLED Apply(x)}

Allowed(do, moves) == IF spent[do] < Budget[do] THEN moves ELSE {}

TimeoutMoves ==
    {Own(do, n) : do \in {"CheckpointTimeout", "CatchUpTimeout"}, n \in DOMAIN node} \cup
    UNION {{Move("LimboTimeout", n, p, 0) : p \in DOMAIN node[n].peers} : n \in Leaders}

CampaignMoves == Allowed("Campaign", {Own("Campaign", n) : n \in Candidates})

\* What clients, operators, timers and faults do.
Events ==
    Allowed("Write", {Own("Write", n) : n \in Leaders}) \cup
    Allowed("Rollback", {Own("Rollback", n) : n \in Leaders}) \cup
    Allowed("Demote", {Move("Demote", n, p, 0) : n \in Leaders, p \in DOMAIN node}) \cup
    Allowed("Expel", {Move("Expel", n, p, 0) : n \in Leaders, p \in DOMAIN node}) \cup
    Allowed("Readdress", {Move("Readdress", n, p, 0) : n \in Leaders, p \in DOMAIN node}) \cup
    Allowed("Compact", {Move("Compact", n, "", node[n].commit) : n \in Leaders}) \cup
    Allowed("Crash", {Own("Crash", n) : n \in Crashable}) \cup
    Allowed("Wipe", {Own("Wipe", n) : n \in Crashable}) \cup
    Allowed("Timeout", TimeoutMoves) \cup CampaignMoves

\* A total order on moves.  A bare CHOOSE would leave the pick to the checker.
Place == [a |-> 1, b |-> 2, c |-> 3, d |-> 4, e |-> 5] @@ ("" :> 0)
Urgency ==
    [Return |-> 1, Evict |-> 2, Promote |-> 3, Confirm |-> 4, Relay |-> 5, Disconnect |-> 6,
     Checkpoint |-> 7, Connect |-> 8, Request |-> 9, CatchUp |-> 10, Enrol |-> 11, Drain |-> 12,
     Capture |-> 13, SendTail |-> 14, Admit |-> 15, Start |-> 16, Leave |-> 17]
Rank(x)      == ((Urgency[x.do] * 10 + Place[x.n]) * 10 + Place[x.p]) * 100 - x.k
First(moves) == CHOOSE x \in moves : \A y \in moves : Rank(x) <= Rank(y)

-----------------------------------------------------------------------------

\* Below, "\E x \in {e}" is a LET that TLC evaluates once instead of at each use.

Take(x)          == Apply(x) /\ move' = x
TakeFirst(moves) == \E x \in {First(moves)} : Take(x)

\* At most one message is in flight from one node to another, so a move names it.
Slot(m) == Place[m.to] * 10 + Place[m.from]

Deliver ==
    \E m \in {CHOOSE x \in net : \A y \in net : Slot(x) <= Slot(y)} :
    LET As(do) == move' = Move(do, m.to, m.from, 0)
    IN  \/ /\ UNCHANGED spent
           /\ IF node[m.to].up /\ m.term > node[m.to].term
              THEN ObserveTerm(m.to, m) /\ m \in net' /\ As("ObserveTerm")
              ELSE IF ENABLED Receive(m.to, m) THEN Receive(m.to, m) /\ m \notin net' /\ As("Receive")
              ELSE Lose(m) /\ As("Lose")
        \/ m.type = "canvass" /\ m.to \in Deaf /\ Lose(m) /\ As("Miss") /\ UNCHANGED spent
        \* The late errors differ in name only, so one stands for all.
        \/ /\ ~Scripted /\ spent.Refuse < Refusals
           /\ Refuse(m.to, "ER_READONLY", m) /\ m \notin net' /\ As("Refuse")
           /\ spent' = [spent EXCEPT !.Refuse = @ + 1]

RunScript ==
    IF Script[pc] # Settle THEN Take(Script[pc]) /\ pc' = pc + 1
    ELSE \E moves \in {Progress} :
         IF moves # {} THEN TakeFirst(moves) /\ UNCHANGED pc
         ELSE pc' = pc + 1 /\ move' = Settle /\ UNCHANGED vars

Explore ==
    \E moves \in {Progress} : \E eager \in {{x \in moves : x.do \in Eager}} :
        IF eager # {} THEN TakeFirst(eager) /\ UNCHANGED <<spent, cut>>
        ELSE \/ \E x \in moves : Take(x) /\ UNCHANGED <<spent, cut>>
             \/ \E x \in Events : /\ Take(x)
                                  /\ spent' = [spent EXCEPT ![Account(x.do)] = @ + 1]
                                  /\ UNCHANGED cut
             \/ cut = {} /\ cut' \in Cuts /\ move' = Own("Cut", "") /\ UNCHANGED <<vars, spent>>

MCInit == Init /\ pc = 1 /\ spent = [do \in DOMAIN Budget |-> 0] /\ cut = {} /\ move = Settle

MCNext ==
    IF net # {} THEN Deliver /\ UNCHANGED <<pc, cut>>
    ELSE IF Scripted THEN RunScript /\ UNCHANGED <<spent, cut>>
    ELSE Explore /\ UNCHANGED pc

\* A constraint that stops the search once there is a second leader. The
\* invariants still check that leader's log.
FirstTermOnly == Cardinality(history.leaders) <= 1

MCSpec == MCInit /\ [][MCNext]_<<View, move>> /\ WF_View(MCNext)

-----------------------------------------------------------------------------
\* Progress, stated as "whenever no move is enabled, the join has finished".
\* These are invariants, so their counterexamples are shortest ones.  Finishes,
\* a liveness property, also rules out moving in circles.

AtRest(moves) == ~Scripted /\ net = {} /\ \A x \in moves : ~ENABLED Apply(x)

\* Every node but those that the script left down is a voter with an id, holds
\* the leader's whole log, and has nothing in its limbo.
Finished ==
    \E l \in Leaders : \A n \in DOMAIN node :
        LET s == node[n] IN
        (s.up \/ s.startup # "pending" \/ n \in Crashable) =>
            /\ s.startup = "returned" /\ n \in s.voters
            /\ End(s) = End(node[l]) /\ Limbo(s) = {}

\* A bootstrap never needs a timeout to get out of a wait.
NoDeadlock == AtRest(Offered) => Finished

\* Relaying, acknowledging and confirming suffice to commit a transaction: it
\* never waits for a step of a bootstrap, however short.
WritesAvailable ==
    (\E l \in Leaders : \E i \in Limbo(node[l]) : RowAt(node[l], i).kind = "txn") =>
        ~AtRest({x \in Offered : x.do \in {"Relay", "Confirm"}})

\* Start-up returns, and with an id, even if timers fire and the replica never
\* gets within the lag.
StartsWithId ==
    /\ \A n \in DOMAIN node : node[n].startup # "pending" =>
           node[n].startup = "returned" /\ n \in Registered(node[n])
    /\ AtRest({x \in Offered : x.do \notin {"CatchUp", "Admit"}} \cup TimeoutMoves) =>
           \A n \in DOMAIN node : node[n].up => node[n].startup = "returned"

\* After a crash or a late check, the bootstrap still finishes.
RestartFinishes ==
    spent.Crash + spent.Refuse > 0 /\ AtRest(Offered \cup CampaignMoves) => Finished

\* A node that has its initial checkpoint never fetches again.
KeepsFetchedData == \A n \in DOMAIN node : node[n].data = "disk" => node[n].link \notin {"fetch", "join"}

Finishes == <>[](~Scripted /\ Finished)

-----------------------------------------------------------------------------
\* What is left of safety when a disk forgets: commits can be lost, but no node
\* follows a leader whose rows differ from those that it has committed.
NoSilentFork ==
    \A l \in Leaders : \A n \in DOMAIN node[l].peers :
        LET s == node[n] IN
        InPhase(node[l], n, Subscribed) /\ s.term = node[l].term =>
            \A i \in Max({s.base, node[l].base}) + 1 .. s.commit :
                i <= End(node[l]) /\ RowAt(s, i) = RowAt(node[l], i)

-----------------------------------------------------------------------------
\* For "sometimes" checks.

JoinerIsRefused == \E n \in DOMAIN node : node[n].startup \in LateErrors
ForkStopsANode  == \E n \in DOMAIN node : node[n].startup = "ER_SPLIT_BRAIN"
=============================================================================
