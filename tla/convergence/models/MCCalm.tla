------------------------------- MODULE MCCalm -------------------------------
(***************************************************************************)
(* Progress, in a form that a random walk can check.                       *)
(*                                                                         *)
(* A run begins with a storm, which is any behaviour of MCFree. Then       *)
(* writes and faults stop, and the replicas do only what they do           *)
(* unprompted, still in any order. This calm goes in passes. In each,      *)
(* every replica starts one round with every other, and the pass ends when *)
(* nothing is left to do. Within MaxPasses the cluster must have healed.   *)
(*                                                                         *)
(* Only the first pass may time a round out. So a round that would stall   *)
(* with no fault shows too, though a timeout would hide it.                *)
(***************************************************************************)
EXTENDS MCPromises

CONSTANTS
    Storms,     \* the lengths, in steps, that a storm may have
    MaxPasses,
    MaxBusy     \* steps in one pass

VARIABLES
    storm,    \* how many more steps the storm may take
    pass,     \* 0 during the storm
    busy,     \* the steps of this pass so far
    unasked   \* the <<puller, source>> pairs that have not yet started their round in this pass

stormVars == <<budgets, backup, merged>>

calmVars == <<freeVars, storm, pass, busy, unasked>>

Pairs == {pair \in Replica \X Replica : pair[1] # pair[2]}

----------------------------------------------------------------------------
\* What operators owe the cluster: everybody knows every member and every table.
Configured == \A r \in Replica : Members(replica[r]) = Replica \ {r} /\ replica[r].tables = Tables

Configure(r) == (\E p \in Replica : Join(r, p)) \/ (\E table \in Tables : RegisterTable(r, table))

Housekeep(r) ==
    LET me == replica[r] IN
    \/ me.queue # <<>> /\ Persist(r, Len(me.queue))
    \/ \E op \in me.tree : Fold(r, op)
    \/ (Image(me) # disk[r].saved \/ disk[r].log # {}) /\ Checkpoint(r)
    \/ CheckpointDone(r) \/ Resume(r) \/ Repaired(r) \/ SendSnapshot(r) \/ Sweep(r)
    \/ \E point \in KeysIn(me.tree) : Compact(r, point, {})
    \/ Rebuild(r, LowestKey)

Pull(r, p) ==
    \/ MayRequestPages(r, p) /\ RequestPages(r, p, Round(r, p).want)
    \/ Integrate(r, p, Pulled(replica[r], p), TRUE)
    \/ Settle(r, p)
    \/ MayRequestSnapshot(r, p) /\ RequestSnapshot(r, p)

\* A source keeps no page that its tree has dropped.
Respond(r, m) ==
    \/ ReceivePush(r, m) \/ Answer(r, {}, m) \/ ReceiveReport(r, m) \/ ReceiveRefusal(r, m)
    \/ ReceivePages(r, m) \/ ReceiveMiss(r, m) \/ BeginSnapshot(r, m)
    \/ Install(r, m) \/ MergeInstall(r, m) \/ RefuseInstall(r, m)
    \/ m.type = "request" /\ ServePages(r, m.pages \cap PagesOf(replica[r].tree), m)
    \/ m.type = "request" /\ MissPages(r, Gone(replica[r], m.from), m)

Unprompted ==
    /\ IF ~Configured THEN (\E r \in Replica : Configure(r)) /\ UNCHANGED unasked
       ELSE \/ (\E r \in Replica : Housekeep(r)) /\ UNCHANGED unasked
            \/ (\E pair \in Pairs : Pull(pair[1], pair[2])) /\ UNCHANGED unasked
            \/ (\E m \in net : Respond(m.to, m) /\ m \notin net') /\ UNCHANGED unasked
            \/ \E pair \in unasked : Ask(pair[1], pair[2]) /\ unasked' = unasked \ {pair}
    /\ vars' # vars

Stalled == {pair \in Pairs : Stage(pair[1], pair[2]) \notin {"idle", "none"}}

TimeOut == \E pair \in Stalled : AbandonRound(pair[1], pair[2]) /\ unasked' = unasked \ {pair}

----------------------------------------------------------------------------
\* Several faults together can destroy every copy of an operation. Whoever waits for it then waits for ever.
BeyondRepair(me) == \E needed \in me.damage \cup me.lost : ~CoversAll(me.frontier, needed)

Agreed ==
    \A r, q \in Replica :
        /\ replica[r].frontier = replica[q].frontier /\ replica[r].cells = replica[q].cells
        /\ Open(replica[r]) /\ replica[r].durable = replica[r].frontier

\* The replica is whole again, and holds nothing that it no longer needs.
Tidy(r) ==
    LET me == replica[r] IN
    /\ me.damage = None /\ me.lost = None /\ me.serving = None
    /\ me.queue = <<>> /\ disk[r].log = {} /\ me.pages = {} /\ me.owed = {}
    /\ \A p \in Members(me) : me.peer[p].strikes = 0 /\ me.peer[p].refusals = 0 /\ me.peer[p].pin = {}

\* Only a start can lose a write, and only a loss of data can leave one held.
NothingIsStuck ==
    /\ ghost.boots = 0 => \A r \in Replica : ghost.folded[r] = Written
    /\ ghost.regressed = {} => \A r \in Replica : replica[r].tree = {}

Healed ==
    /\ Configured /\ Stalled = {} /\ Agreed /\ NothingIsStuck
    /\ \/ \E r \in Replica : BeyondRepair(replica[r])
       \/ Converged /\ TreesAreEmpty /\ \A r \in Replica : Tidy(r)

----------------------------------------------------------------------------
Storming ==
    /\ pass = 0 /\ storm > 0
    /\ FreeNext /\ freeVars' # freeVars
    /\ storm' = storm - 1
    /\ UNCHANGED <<pass, busy, unasked>>

Working ==
    /\ pass > 0
    /\ Unprompted /\ UNCHANGED stormVars
    /\ busy' = busy + 1
    /\ UNCHANGED <<storm, pass>>

NextPass == pass' = pass + 1 /\ busy' = 0 /\ unasked' = Pairs /\ storm' = 0 /\ UNCHANGED freeVars

\* There is always a second pass, so that some rounds have to end with no timeout.
Resting ==
    /\ pass > 0 /\ ~ENABLED Unprompted
    /\ IF pass = 1 /\ ENABLED TimeOut
       THEN TimeOut /\ busy' = busy + 1 /\ UNCHANGED <<stormVars, storm, pass>>
       ELSE (pass = 1 \/ ~Healed) /\ NextPass

CalmInit == FreeInit /\ storm \in Storms /\ pass = 0 /\ busy = 0 /\ unasked = {}

Calming == pass = 0 /\ (storm = 0 \/ left.Write = 0) /\ NextPass

CalmNext == Storming \/ Calming \/ Working \/ Resting

CalmSpec == CalmInit /\ [][CalmNext]_calmVars

HealsInTime == pass <= MaxPasses

\* The part of HealsInTime that a client would notice, by which the harm of a guard is measured.
ConvergesInTime == pass > MaxPasses => Converged \/ \E r \in Replica : BeyondRepair(replica[r])

PassesEnd == busy <= MaxBusy

\* For a "sometimes" check.
HealedAfterLoss == pass > 1 /\ ~ghost.healthy /\ Healed

=============================================================================
