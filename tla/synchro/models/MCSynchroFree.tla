---------------------------- MODULE MCSynchroFree ----------------------------
(***************************************************************************)
(* The model with no schedule: every action races with every other.        *)
(*                                                                         *)
(* A join takes some thirty steps, so a random walk in which anything may  *)
(* happen at any time never finishes one.  The steps are therefore of two  *)
(* kinds.  Those of the Protocol are always allowed.  An Event is any      *)
(* other step, with any parameters, and is followed by a pause of a few of *)
(* the protocol's steps.  The pause may be none, so no order is ruled out. *)
(*                                                                         *)
(* Events are also offered parameters that the action has to refuse.  So a *)
(* condition that is missing from an action shows, because nothing here    *)
(* makes up for it.                                                        *)
(*                                                                         *)
(* One assumption holds on all steps: a cluster is founded once.           *)
(***************************************************************************)
EXTENDS MCSynchroLemmas

CONSTANTS
    MaxWrites,
    MaxFaults, \* of each kind
    Faults     \* the kinds that may happen; see AllFaults

VARIABLES
    left,    \* what remains of each budget
    calm,    \* how many steps the protocol has taken since the last event
    pause,   \* how many it takes before the next
    pace,    \* the usual pause
    echo,    \* the type of message that may be duplicated or refused even during a pause
    side,    \* one side of a partition; a message that crosses it waits
    delayed  \* messages that wait until an event releases them

freeVars == <<vars, left, calm, pause, pace, echo, side, delayed>>

Near(n) == IF n \in side THEN side ELSE Node \ side

Deliverable == {m \in net \ delayed : m.to \in Near(m.from)}

-----------------------------------------------------------------------------
\* What the nodes do when nothing disturbs them.  The conditions here stand in
\* for timers and failure detectors.  An event may take the same step without them.

Quiet(n, p) == \A m \in net : {m.from, m.to} # {n, p}

Hears(p, n) == node[p].upstream = n /\ node[p].term = node[n].term /\ Listening(node[p].link)

\* The upstream of n is out of reach, or has neither sent an answer nor kept a session that n could use.
Abandoned(n) ==
    LET s == node[n] IN
    /\ s.link \notin {"idle", "ready"}
    /\ s.upstream \in Near(n) =>
          /\ Quiet(n, s.upstream)
          /\ \/ s.upstream \notin Leaders
             \/ n \notin DOMAIN node[s.upstream].peers
             \/ s.link \in {"connecting", "fetch", "join"} \/ s.term # node[s.upstream].term
             \/ (s.link \in Subscribed) # InPhase(node[s.upstream], n, Subscribed)

\* Node n can reach a majority that would vote for it, and neither a leader nor an election is in its way.
Leaderless(n) ==
    /\ Leaders \cap Near(n) = {} /\ CouldWin(n, {p \in Started \cap Near(n) : node[p].up})
    /\ \A m \in Deliverable : m.type \in {"canvass", "vote"} => m.to \notin Near(n)
    /\ \A p \in Started \cap Near(n) : ~ENABLED Promote(p)

\* Node n has dealt with all that was under way, and p may be a better leader than it has.
Attracted(n, p) ==
    /\ p \in Near(n) /\ (Leads(n) => node[p].term > node[n].term)
    /\ \A m \in Deliverable : n \notin {m.from, m.to}

Booting ==
    \/ \E n \in Node : (n \in Started => ~node[n].up /\ node[n].standing # "removed") /\ Start(n)
    \/ history.leaders = {} /\ \E n \in Started : Found(n)
    \/ \E n \in Started : Checkpoint(n) \/ Return(n)

Following ==
    \E n \in Started :
        \/ \E p \in Leaders : Attracted(n, p) /\ Connect(n, p)
        \/ Request(n) \/ Leave(n) \/ CatchUp(n, 0)
        \/ Abandoned(n) /\ Disconnect(n)

Electing == \E n \in Started : Promote(n) \/ (Leaderless(n) /\ Campaign(n))

Leading ==
    \E n \in Leaders :
        \/ \E k \in Limbo(node[n]) : Confirm(n, k)
        \/ \E p \in DOMAIN node[n].peers :
            LET at == node[n].peers[p].at IN
            \/ /\ Quiet(n, p) /\ Hears(p, n)
               /\ \E upto \in {IF calm < 30 THEN at + 1 ELSE End(node[n]), End(node[n])} :
                     (upto > at \/ (node[p].link = "anonymous" /\ node[p].behind # 0)) /\ Relay(n, p, at, upto)
            \/ Enrol(n, p) \/ Drain(n, p) \/ SendTail(n, p) \/ Evict(n, p) \/ Admit(n, p, 0)
            \/ \E stop \in {at, End(node[n])} : Capture(n, p, stop)

Receiving ==
    \E m \in Deliverable :
        \/ Receive(m.to, m) /\ m \notin net'
        \/ m.to \in Started /\ ObserveTerm(m.to, m) /\ m \in net'

\* A message that its receiver has no use for may lie about, and find one later.
Dropping == \E m \in Deliverable : ~ENABLED (ObserveTerm(m.to, m) \/ Receive(m.to, m)) /\ Lose(m)

Protocol == Booting \/ Following \/ Electing \/ Leading \/ Receiving \/ Dropping

-----------------------------------------------------------------------------
\* Events.

\* Operators' requests and compactions count as faults too.
AllFaults == {"Crash", "Wipe", "Campaign", "Link", "Timeout", "Refuse", "Compact", "Demote", "Expel",
              "Readdress", "Lose", "Duplicate", "Delay", "Partition"}

AllButWipe == AllFaults \ {"Wipe"}

ASSUME Faults \subseteq AllFaults

May(kind)   == left[kind] > 0
Spend(kind) == left' = [left EXCEPT ![kind] = @ - 1]

\* The indexes that mean something to node n, and those on either side.
Landmarks(n) ==
    LET s == node[n]
        marks == {s.base, s.commit, End(s)} \cup {s.peers[p].at : p \in DOMAIN s.peers}
    IN  {k \in UNION {mark - 1 .. mark + 1 : mark \in marks} : k >= 0}

Lags == {0, 2, 100}

MessageTypes ==
    {"connect", "ballot", "fetch", "snapshot", "register", "tail", "named", "rows", "ack", "error", "unlisted",
     "canvass", "vote"} \cup (IF UsesJoin THEN {"join"} ELSE {}) \cup (IF CatchesUp THEN {"anonymous"} ELSE {})

\* A step of the protocol out of turn, or with unusual parameters.
Haste ==
    \E n \in Started :
        \/ \E k \in Landmarks(n) \cup Limbo(node[n]) : Confirm(n, k)
        \/ \E lag \in Lags : CatchUp(n, lag)
        \/ \E p \in Node :
            \/ Enrol(n, p) \/ Drain(n, p) \/ SendTail(n, p) \/ Evict(n, p)
            \/ \E lag \in Lags : Admit(n, p, lag)
            \/ \E stop \in Landmarks(n) : Capture(n, p, stop)
            \/ \E after, upto \in Landmarks(n) : Relay(n, p, after, upto)
        \/ \E m \in net : m.to # n /\ (Receive(n, m) \/ ObserveTerm(n, m))

Disturbance ==
    \/ May("Lose") /\ \E m \in net \ delayed : Lose(m) /\ Spend("Lose")
    \/ May("Lose") /\ \E m \in Deliverable : ObserveTerm(m.to, m) /\ m \notin net' /\ Spend("Lose")
    \/ \E n \in Started :
        \/ May("Write") /\ Write(n, 0) /\ Spend("Write")
        \/ May("Crash") /\ (Crash(n) \/ Start(n)) /\ Spend("Crash")
        \/ May("Wipe") /\ Wipe(n) /\ Spend("Wipe")
        \/ May("Campaign") /\ Campaign(n) /\ Spend("Campaign")
        \/ May("Link") /\ (Disconnect(n) \/ \E p \in Started : Connect(n, p)) /\ Spend("Link")
        \/ May("Timeout") /\ (Rollback(n) \/ CheckpointTimeout(n) \/ CatchUpTimeout(n)) /\ Spend("Timeout")
        \/ May("Compact") /\ \E k \in {node[n].commit} : Compact(n, k) /\ Spend("Compact")
        \/ May("Compact") /\ \E k \in Landmarks(n) : Compact(n, k) /\ Spend("Compact")
        \/ \E p \in Node :
            \/ May("Timeout") /\ LimboTimeout(n, p) /\ Spend("Timeout")
            \/ May("Demote") /\ Demote(n, p) /\ Spend("Demote")
            \/ May("Expel") /\ Expel(n, p) /\ Spend("Expel")
            \/ May("Readdress") /\ Readdress(n, p) /\ Spend("Readdress")

\* A message is handled, and a copy of it comes much later.
Duplicating(types) ==
    /\ May("Duplicate") /\ Spend("Duplicate") /\ UNCHANGED side
    /\ \E m \in Deliverable : m.type \in types /\ Receive(m.to, m) /\ m \in net' /\ delayed' = delayed \cup {m}

\* The late errors differ in name only, so one stands for all.  The other code is none of them.
Refusing(types) ==
    /\ May("Refuse") /\ Spend("Refuse") /\ UNCHANGED <<side, delayed>>
    /\ \E m \in Deliverable, code \in {"ER_READONLY", "ER_SPLIT_BRAIN"} :
          m.type \in types /\ Refuse(m.to, code, m) /\ m \notin net'

\* These change only which messages wait.
Delay(m)         == May("Delay") /\ Spend("Delay") /\ delayed' = delayed \cup {m} /\ UNCHANGED <<vars, side>>
Release(m)       == delayed' = delayed \ {m} /\ UNCHANGED <<vars, left, side>>
Partition(nodes) == May("Partition") /\ Spend("Partition") /\ side' = nodes /\ UNCHANGED <<vars, delayed>>
Heal             == side # {} /\ side' = {} /\ UNCHANGED <<vars, left, delayed>>

Event ==
    \/ Haste /\ UNCHANGED <<left, side, delayed>>
    \/ Disturbance /\ UNCHANGED <<side, delayed>>
    \/ Duplicating(MessageTypes) \/ Refusing(MessageTypes)
    \/ \E m \in Deliverable : Delay(m)
    \/ \E m \in delayed : Release(m)
    \/ \E nodes \in SUBSET Started \ {{}, Started, side} : Partition(nodes)
    \/ Heal

-----------------------------------------------------------------------------

AtRest == ~ENABLED Protocol

\* The pause ends early if the protocol has nothing left to do.
Wake == calm < pause /\ AtRest /\ pause' = 0 /\ UNCHANGED <<vars, left, calm, pace, echo, side, delayed>>

\* More steps than the protocol needs to come to rest, from any state.
Patience == 60 * Cardinality(Node)

\* Every message may arrive again, and no event comes until the protocol is at rest.
Mend ==
    /\ calm >= pause /\ calm' = 0 /\ pause' = Patience + 1 /\ side' = {} /\ delayed' = {}
    /\ UNCHANGED <<vars, left, pace, echo>>

\* A candidate may need many elections just to reach the others' term, so those restart the count.
Overtaking ==
    \E n, p \in Started : node'[n].role = "candidate" /\ node[n].term < node'[n].term /\ node'[n].term <= node[p].term

\* A configuration may narrow this.
Echoes == MessageTypes

\* The first pause may be long enough for every node to join.  Removals are few, or no cluster would be left.
FreeInit ==
    /\ Init
    /\ \E removals \in 0 .. Max({2, Cardinality(Node) - 1}) :
          left = [kind \in AllFaults \cup {"Write"} |->
                     CASE kind = "Write"     -> MaxWrites
                       [] kind \notin Faults -> 0
                       [] kind = "Expel"     -> removals
                       [] OTHER              -> MaxFaults]
    /\ calm = 0 /\ pause \in {0, 20, 50, Patience + 1} /\ pace \in {0, 4, 10, 24}
    /\ echo \in Echoes /\ side = {} /\ delayed = {}

FreeNext ==
    \/ Protocol /\ calm' = (IF Overtaking THEN 0 ELSE calm + 1) /\ UNCHANGED <<left, pause, pace, echo, side, delayed>>
    \/ calm >= pause /\ Event /\ calm' = 0 /\ pause' \in {pace \div 3, pace} /\ UNCHANGED <<pace, echo>>
    \/ (Duplicating({echo}) \/ Refusing({echo})) /\ UNCHANGED <<calm, pause, pace, echo>>
    \/ Wake \/ Mend

-----------------------------------------------------------------------------
\* Progress, in two halves.  Left alone, the protocol soon has nothing to do.  If
\* no message waits then, a leader takes writes, and each node has left or is a
\* voter with the leader's whole log.

ComesToRest == calm <= Patience

Settled ==
    \E l \in Leaders : Writable(l) /\ \A n \in Node :
        LET s == node[n] IN
        \/ s.standing = "removed"
        \/ /\ n = l \/ (s.startup = "returned" /\ n \in s.voters)
           /\ End(s) = End(node[l]) /\ Limbo(s) = {}

RestsOnlyWhenSettled == [][Wake /\ side = {} /\ delayed = {} => Settled]_freeVars
=============================================================================
