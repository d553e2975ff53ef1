---------------------------- MODULE MCSynchroLate ----------------------------
(***************************************************************************)
(* Node b joins and is removed, while a few messages of any kind arrive at *)
(* any later time, perhaps for the second time.  The others are handled at *)
(* once.  Node b never becomes a voter, so the leader commits alone.       *)
(***************************************************************************)
EXTENDS MCSynchroLemmas

CONSTANT MaxLate

VARIABLES
    late, \* the messages that are held back
    left  \* how many more may be

Joining ==
    \/ Checkpoint("b") \/ Connect("b", "a") \/ Disconnect("b") \/ Request("b") \/ Leave("b")

Leading ==
    LET s == node["a"] IN
    \/ Enrol("a", "b") \/ Capture("a", "b", End(s)) \/ SendTail("a", "b") \/ Evict("a", "b")
    \/ Confirm("a", End(s))
    \/ End(s) = 4 /\ Expel("a", "b") \* only after its first registration
    \/ "b" \in DOMAIN s.peers /\ s.peers["b"].at < End(s) /\ Relay("a", "b", s.peers["b"].at, End(s))

Deliver(m) ==
    IF ENABLED ObserveTerm(m.to, m) THEN ObserveTerm(m.to, m) /\ m \in net'
    ELSE IF ENABLED Receive(m.to, m) THEN Receive(m.to, m) /\ m \notin net'
    ELSE Lose(m)

HoldBack(m) ==
    /\ left > 0 /\ left' = left - 1 /\ late' = late \cup {m}
    /\ UNCHANGED vars \/ (Receive(m.to, m) /\ m \in net')

LateInit == Init /\ late = {} /\ left = MaxLate

LateNext ==
    IF Started # Node THEN (\E n \in Node \ Started : Start(n)) /\ UNCHANGED <<late, left>>
    ELSE IF history.leaders = {} THEN Found("a") /\ UNCHANGED <<late, left>>
    ELSE \/ \E m \in net \ late : HoldBack(m) \/ (Deliver(m) /\ UNCHANGED <<late, left>>)
         \/ net = late /\ (Joining \/ Leading) /\ UNCHANGED <<late, left>>
         \/ \E m \in late : Deliver(m) /\ late' = late \ {m} /\ UNCHANGED left

-----------------------------------------------------------------------------
\* For "sometimes" checks.

RegisterComesAfterRemoval ==
    /\ Started = Node /\ node["b"].standing # "joiner"
    /\ InPhase(node["a"], "b", {"admitting"}) /\ "b" \notin Listed(node["a"])

\* It was removed, in row 5, before it had seen itself listed.
RegistersAgain == Started = Node /\ node["b"].commit > 5 /\ "b" \in node["b"].learners
=============================================================================
