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
EXTENDS MCSynchroSteps

CONSTANTS
    MaxWrites,
    MaxFaults, \* of each kind
    Amnesia    \* a node may lose its disk and keep its id

VARIABLES
    left,    \* what remains of each budget
    pause,   \* how many of the protocol's steps come before the next event
    pace,    \* the longest pause
    side,    \* one side of a partition; a message that crosses it waits
    delayed  \* messages that wait until an event releases them

freeVars == <<vars, left, pause, pace, side, delayed>>

Started == DOMAIN node
Leaders == {n \in Started : Leads(n)}

Deliverable == {m \in net \ delayed : (m.from \in side) = (m.to \in side)}

-----------------------------------------------------------------------------
\* What the nodes do when nothing disturbs them.  The conditions here stand in
\* for timers and failure detectors.  An event may take the same step without them.

Quiet(n, p) == \A m \in net : {m.from, m.to} # {n, p}

Hears(p, n) == node[p].upstream = n /\ node[p].term = node[n].term /\ Listening(node[p].link)

\* No answer is on its way to n, and its upstream has no session that it could use.
Abandoned(n) ==
    LET s == node[n] IN
    /\ s.link \notin {"idle", "ready"} /\ Quiet(n, s.upstream)
    /\ \/ s.upstream \notin Leaders
       \/ n \notin DOMAIN node[s.upstream].peers
       \/ s.link \in {"connecting", "fetch", "join"} \/ s.term # node[s.upstream].term
       \/ (s.link \in Subscribed) # InPhase(node[s.upstream], n, Subscribed)

NoElection ==
    /\ Leaders = {} /\ \A m \in Deliverable : m.type \notin {"canvass", "vote"}
    /\ \A n \in Started : ~ENABLED Promote(n)

Booting ==
    \/ \E n \in Node : (n \in Started => ~node[n].up /\ node[n].standing # "removed") /\ Start(n)
    \/ history.leaders = {} /\ \E n \in Started : Found(n)
    \/ \E n \in Started : Checkpoint(n) \/ Return(n)

Following ==
    \E n \in Started :
        \/ \E p \in Leaders : (Leads(n) => node[p].term > node[n].term) /\ Connect(n, p)
        \/ Request(n) \/ Leave(n) \/ CatchUp(n, 0)
        \/ Abandoned(n) /\ Disconnect(n)

Electing == \E n \in Started : Promote(n) \/ (NoElection /\ Campaign(n))

Leading ==
    \E n \in Leaders :
        \/ \E k \in Limbo(node[n]) : Confirm(n, k)
        \/ \E p \in DOMAIN node[n].peers :
            LET at == node[n].peers[p].at IN
            \/ /\ Quiet(n, p) /\ Hears(p, n)
               /\ \E upto \in {at + 1, End(node[n])} :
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

Kinds == {"Write", "Crash", "Wipe", "Campaign", "Link", "Timeout", "Refuse", "Compact", "Demote", "Expel",
          "Readdress", "Lose", "Duplicate", "Delay", "Partition"}

May(kind)   == left[kind] > 0
Spend(kind) == left' = [left EXCEPT ![kind] = @ - 1]

Indexes(n) == 0 .. End(node[n]) + 1

Lags == {0, 2, 100}

\* A step of the protocol out of turn, or with unusual parameters.
Haste ==
    \E n \in Started :
        \/ \E k \in Indexes(n) : Confirm(n, k)
        \/ \E lag \in Lags : CatchUp(n, lag)
        \/ \E p \in Node :
            \/ Enrol(n, p) \/ Drain(n, p) \/ SendTail(n, p) \/ Evict(n, p)
            \/ \E lag \in Lags : Admit(n, p, lag)
        \/ \E p \in DOMAIN node[n].peers, k \in Indexes(n) :
            \/ Capture(n, p, k)
            \/ \E after \in Indexes(n) : Relay(n, p, after, k)
        \/ \E m \in net : m.to # n /\ (Receive(n, m) \/ ObserveTerm(n, m))

Disturbance ==
    \/ May("Lose") /\ \E m \in net \ delayed : Lose(m) /\ Spend("Lose")
    \/ May("Lose") /\ \E m \in Deliverable : ObserveTerm(m.to, m) /\ m \notin net' /\ Spend("Lose")
    \/ /\ May("Refuse") /\ Spend("Refuse")
       /\ \E m \in Deliverable, code \in {"ER_READONLY", "ER_SPLIT_BRAIN"} : Refuse(m.to, code, m) /\ m \notin net'
    \/ \E n \in Started :
        \/ May("Write") /\ Write(n, left.Write) /\ Spend("Write")
        \/ May("Crash") /\ (Crash(n) \/ Start(n)) /\ Spend("Crash")
        \/ May("Wipe") /\ Wipe(n) /\ Spend("Wipe")
        \/ May("Campaign") /\ Campaign(n) /\ Spend("Campaign")
        \/ May("Link") /\ (Disconnect(n) \/ \E p \in Started : Connect(n, p)) /\ Spend("Link")
        \/ May("Timeout") /\ (Rollback(n) \/ CheckpointTimeout(n) \/ CatchUpTimeout(n)) /\ Spend("Timeout")
        \/ May("Compact") /\ \E k \in {node[n].commit} : Compact(n, k) /\ Spend("Compact")
        \/ May("Compact") /\ \E k \in Indexes(n) : Compact(n, k) /\ Spend("Compact")
        \/ \E p \in Node :
            \/ May("Timeout") /\ LimboTimeout(n, p) /\ Spend("Timeout")
            \/ May("Demote") /\ Demote(n, p) /\ Spend("Demote")
            \/ May("Expel") /\ Expel(n, p) /\ Spend("Expel")
            \/ May("Readdress") /\ Readdress(n, p) /\ Spend("Readdress")

\* A message is handled, and a copy of it comes much later.
Duplicating ==
    /\ May("Duplicate") /\ Spend("Duplicate") /\ UNCHANGED side
    /\ \E m \in Deliverable : Receive(m.to, m) /\ m \in net' /\ delayed' = delayed \cup {m}

\* These change only which messages wait.
Delay(m)         == May("Delay") /\ Spend("Delay") /\ delayed' = delayed \cup {m} /\ UNCHANGED <<vars, side>>
Release(m)       == delayed' = delayed \ {m} /\ UNCHANGED <<vars, left, side>>
Partition(nodes) == May("Partition") /\ Spend("Partition") /\ side' = nodes /\ UNCHANGED <<vars, delayed>>
Heal             == side # {} /\ side' = {} /\ UNCHANGED <<vars, left, delayed>>

Event ==
    \/ Haste /\ UNCHANGED <<left, side, delayed>>
    \/ Disturbance /\ UNCHANGED <<side, delayed>>
    \/ Duplicating
    \/ \E m \in Deliverable : Delay(m)
    \/ \E m \in delayed : Release(m)
    \/ \E nodes \in SUBSET Started \ {{}, Started, side} : Partition(nodes)
    \/ Heal

-----------------------------------------------------------------------------

AtRest == ~ENABLED Protocol

\* The pause ends early if the protocol has nothing left to do.
Wake == pause > 0 /\ AtRest /\ pause' = 0 /\ UNCHANGED <<vars, left, pace, side, delayed>>

\* The first pause may be long enough for every node to join.
FreeInit ==
    /\ Init
    /\ left = [kind \in Kinds |-> CASE kind = "Write" -> MaxWrites
                                    [] kind = "Wipe" /\ ~Amnesia -> 0
                                    [] OTHER -> MaxFaults]
    /\ pause \in {0, 20, 50, 1000} /\ pace \in {4, 12, 30}
    /\ side = {} /\ delayed = {}

FreeNext ==
    \/ Protocol /\ pause' = Max({0, pause - 1}) /\ UNCHANGED <<left, pace, side, delayed>>
    \/ pause = 0 /\ Event /\ pause' \in 0 .. pace /\ UNCHANGED pace
    \/ Wake

-----------------------------------------------------------------------------
\* Progress.  If no message waits and the protocol has nothing left to do, each
\* node has left, or else is a voter that holds the leader's whole log.

Settled ==
    \E l \in Leaders : \A n \in Node :
        LET s == node[n] IN
        \/ s.standing = "removed"
        \/ /\ s.startup = "returned" \/ n = l
           /\ n \in s.voters \/ n = l
           /\ End(s) = End(node[l]) /\ Limbo(s) = {}

RestsOnlyWhenSettled == [][Wake /\ side = {} /\ delayed = {} => Settled]_freeVars
=============================================================================
