------------------------------- MODULE MCFree -------------------------------
(***************************************************************************)
(* The model with no schedule: every action races with every other.        *)
(*                                                                         *)
(* MCOffers gives the parameters, and MCBudgets limits writes, faults and  *)
(* steps that teach nothing. A condition here repeats an action's own only *)
(* where a parameter could not be computed without it, so a missing one    *)
(* shows. Each disjunct gets its own weight in a random walk, so an action *)
(* has several if its variants matter.                                     *)
(*                                                                         *)
(* All steps keep to Assumptions: see OriginsAreNew and DisksAreOwn.       *)
(***************************************************************************)
EXTENDS MCOffers, MCBudgets

CONSTANT MaxPushes  \* in flight at once

VARIABLES
    backup,  \* backup[r] is a disk that r once had
    merged   \* <<r, p, page>> for each page that r's round with p has merged so far

freeVars == <<vars, budgets, backup, merged>>

----------------------------------------------------------------------------
WriteTo(r, cells, Choices(_, _)) ==
    \E cell \in cells, edit \in Edits, level \in Levels, hlc \in Timestamps(replica[r]) :
        \E op \in Choices(replica[r], Usual(replica[r], cell, edit, hlc, level)) : Write(r, op)

AsItIs(me, op) == {op}

AnyWrite(r) ==
    \/ WriteTo(r, {MainCell}, AsItIs)
    \/ WriteTo(r, OtherCells, AsItIs)
    \/ Wide /\ WriteTo(r, {MainCell}, Variants)

Writing ==
    /\ May("Write")
    /\ \/ WindowIsOpen /\ \E r \in Replica : AnyWrite(r) /\ Writes({})
       \/ \E situation \in reserve, r \in Replica : In(r, situation) /\ AnyWrite(r) /\ Writes({situation})

Folding ==
    /\ \E r \in Replica :
          \/ \E n \in BatchCounts(replica[r]) : Persist(r, n)
          \/ \E op \in Foldable(replica[r]) : Fold(r, op)
          \/ \E table \in IF In(r, cue) THEN Tables ELSE TablesMet(r) : RegisterTable(r, table)
    /\ Gratis

Pushing ==
    /\ Cardinality({m \in net : m.type = "push"}) < MaxPushes
    /\ \E r \in Replica :
          \/ \E p \in Replica \ {r} : \E op \in NewTo(p, replica[r].tree) : Push(r, {p}, {op}) /\ Gratis
          \/ /\ May("Idle")
             /\ \E peers \in Audiences(r), ops \in Parcels(replica[r]) : Push(r, peers, ops)
             /\ Spend("Idle")

Compacting ==
    \E r \in Replica :
        \/ CheckpointBringsData(r) /\ Checkpoint(r) /\ Gratis
        \/ May("Idle") /\ Checkpoint(r) /\ Spend("Idle")
        \/ CheckpointDone(r) /\ Gratis
        \/ \E point \in Points(replica[r]), silent \in Silent(replica[r]) :
              Compact(r, point, silent) /\ Gratis
        \/ May("Retain") /\ \E point \in Points(replica[r]) : Retain(r, point) /\ Gratis

Membership ==
    \/ \E r \in Replica : \E p \in Peers(r) : Join(r, p) /\ Gratis
    \/ May("Leave") /\ \E r \in Cued : \E p \in Peers(r) : Leave(r, p) /\ Disturbs("Leave")

InRound(r, p) == Stage(r, p) \notin {"none", "idle"}

Asking ==
    /\ RoundsInFlight < MaxRounds
    /\ \E r \in Replica : \E p \in Peers(r) :
          \/ RoundBringsData(r, p) /\ Ask(r, p) /\ Gratis
          \/ RoundBringsEvidence(r, p) /\ Ask(r, p) /\ Gratis
          \/ May("Idle") /\ Ask(r, p) /\ Spend("Idle")

\* A request whose answer may still come is a fault, since the spare answer may stay in flight for ever.
Pulling ==
    \E r \in Replica : \E p \in Members(replica[r]) :
        \/ /\ InRound(r, p)
           /\ \E first \in {MayRequestPages(r, p)} :
                 /\ first \/ May("Resend")
                 /\ \E pages \in Selections(Round(r, p).want, PagesOf(Round(r, p).root)) : RequestPages(r, p, pages)
                 /\ IF first THEN Gratis ELSE Spend("Resend")
        \/ Settle(r, p) /\ Gratis

Unmerged(r, p) == {page \in Round(r, p).got \cap replica[r].pages : <<r, p, page>> \notin merged}

\* The Go replica merges whole pages, the one with the oldest operation first.
Merging ==
    /\ \E r \in Replica : \E p \in {q \in Members(replica[r]) : InRound(r, q)} :
          \/ Integrate(r, p, StoredIn(Unmerged(r, p)), TRUE) /\ UNCHANGED merged
          \/ /\ Cardinality(Unmerged(r, p)) > 1
             /\ \E page \in Oldest(Unmerged(r, p)) :
                   Integrate(r, p, Stored(page), FALSE) /\ merged' = merged \cup {<<r, p, page>>}
          \/ /\ Wide
             /\ \E ops \in OddParts(replica[r], p), last \in BOOLEAN : Integrate(r, p, ops, last)
             /\ replica' # replica
             /\ UNCHANGED merged
    /\ Gratis

Sweeping ==
    \E r \in Replica :
        /\ replica[r].pages # {} \/ ghost.stranded[r] # {}
        /\ Sweep(r)
        /\ vars' # vars
        /\ Gratis

Interrupting ==
    \E r \in Replica : \E p \in Peers(r) :
        \/ May("CapRound") /\ CapRound(r, p) /\ Spend("CapRound")
        \/ May("AbandonRound") /\ AbandonRound(r, p) /\ Spend("AbandonRound")
        \/ May("ExpirePin") /\ ExpirePin(r, p) /\ Spend("ExpirePin")
        \/ May("ExpireStrikes") /\ ExpireStrikes(r, p) /\ Spend("ExpireStrikes")
        \* A round that has lost a page to the sweep has no other end.
        \/ InRound(r, p) /\ ~(Round(r, p).got \subseteq replica[r].pages) /\ AbandonRound(r, p) /\ Gratis

Rebootstrapping ==
    \E r \in Replica :
        \/ \E p \in Peers(r) : RequestSnapshot(r, p) /\ MayRequestSnapshot(r, p) /\ Gratis
        \/ May("Resend") /\ \E p \in Peers(r) : RequestSnapshot(r, p) /\ Spend("Resend")
        \/ Sendable(replica[r]) /\ SendSnapshot(r) /\ Gratis
        \/ Resume(r) /\ Gratis

Receive(r, m) ==
    \/ ReceivePush(r, m)
    \/ Answer(r, {}, m)
    \/ m.type = "ask" /\ \E guided \in Guidance(replica[r], m) \ {{}} : Answer(r, guided, m)
    \/ ReceiveReport(r, m)
    \/ ReceiveRefusal(r, m)
    \/ m.type = "request" /\ \E pages \in Selections(m.pages, PagesOf(replica[r].tree)) : ServePages(r, pages, m)
    \/ /\ m.type = "request" /\ m.from \in Members(replica[r])
       /\ \E gone \in GoneDots(replica[r], m.from) : MissPages(r, gone, m)
    \/ ReceivePages(r, m)
    \/ ReceiveMiss(r, m)
    \/ BeginSnapshot(r, m)
    \/ Install(r, m)
    \/ MergeInstall(r, m)
    \/ RefuseInstall(r, m)

Receiving ==
    \/ \E m \in net : \E r \in Recipients(m) : Receive(r, m) /\ m \notin net' /\ Gratis
    \/ May("Duplicate") /\ \E m \in net : Receive(m.to, m) /\ m \in net' /\ Spend("Duplicate")

----------------------------------------------------------------------------
NextSetups(r) == IF "Reconfigure" \in Faults THEN Setups(r) ELSE {SetupOf(replica[r])}

\* For a start that finds data.
KeptSetups(r) == {Recalled(setup) : setup \in NextSetups(r)}

Copy(r) == [saved |-> disk[r].saved, log |-> disk[r].log]

\* Somebody has copied the disk that a checkpoint replaces. With less log, that is any disk since the one before.
BackingUp ==
    /\ May("Restore")
    /\ \E r \in Replica : CheckpointDone(r) /\ backup' = [backup EXCEPT ![r] = Copy(r)]
    /\ Gratis

Crashing ==
    /\ May("Recover")
    /\ \E r \in Cued : \E setup \in KeptSetups(r), saved \in Widened(Images(r), {backup[r].saved}) :
          \E log \in FoundLogs(r, saved) : Recover(r, setup, saved, log)
    /\ Disturbs("Recover")

Losing ==
    \E r \in Cued :
        \/ May("Wipe") /\ \E setup \in NextSetups(r) : Wipe(r, setup) /\ Disturbs("Wipe")
        \/ /\ May("Restore")
           /\ \E setup \in KeptSetups(r), old \in {backup[r], Copy(r)} : \E log \in {old.log} \cup ShorterLogs(old.log) :
                 Restore(r, setup, old.saved, Unsaved(log, old.saved))
           /\ Disturbs("Restore")
        \/ /\ May("LosePages")
           /\ \E setup \in KeptSetups(r), whole \in Images(r) : \E saved \in WithoutPage(whole, whole) :
                 \E log \in FoundLogs(r, saved) : LosePages(r, setup, saved, log)
           /\ Disturbs("LosePages")
        \/ /\ May("LoseCells")
           /\ \E setup \in KeptSetups(r), whole \in Images(r) : \E bare \in WithoutCells(whole) :
                 \E saved \in {bare} \cup WithoutPage(bare, whole) : \E log \in FoundLogs(r, saved) :
                     LoseCells(r, setup, saved, log)
           /\ Disturbs("LoseCells")

Repairing ==
    /\ \E r \in Replica :
          \/ Repaired(r)
          \/ \E point \in Points(replica[r]) \cup {LowestKey} : Rebuild(r, point)
    /\ Gratis

----------------------------------------------------------------------------
\* The sets of replicas that may start with retention on.
Retainers == {{}, Replica} \cup Singletons(Replica) \cup AllButOne(Replica)

AllRetain == {Replica}

\* One replica may be new to the others, and the late table may be known to one replica alone.
FreeInit ==
    /\ \E newcomers \in {{}} \cup (IF "Leave" \in Faults THEN {{CHOOSE r \in Replica : TRUE}} ELSE {}),
          early \in {Replica} \cup Singletons(Replica),
          retaining \in Retainers :
          StartedWith([r \in Replica |->
              [members    |-> IF r \in newcomers THEN {} ELSE Replica \ (newcomers \cup {r}),
               tables     |-> IF r \in early THEN Tables ELSE {Table},
               standalone |-> FALSE,
               retains    |-> r \in retaining]])
    /\ FullBudgets
    /\ backup = [r \in Replica |-> Copy(r)]
    /\ merged = {}

FreeNext ==
    \/ /\ \/ /\ \/ Writing \/ Folding \/ Pushing \/ Compacting \/ Membership \/ Asking \/ Pulling \/ Sweeping
                \/ Interrupting \/ Rebootstrapping \/ Receiving \/ Crashing \/ Losing \/ Repairing
             /\ UNCHANGED backup
          \/ BackingUp
       /\ merged' = {part \in merged : Stage(part[1], part[2]) = "pulling"}
    \/ Merging /\ UNCHANGED backup

FreeSpec == FreeInit /\ [][FreeNext]_freeVars

Backups == [r \in Replica |-> {backup[r]}]

DisksAreOwn == [][Guarded => FindsOwnDisk(Backups)]_disk

\* Where this holds, the properties that speak of healthy clusters apply to every state.
StaysHealthy == ghost.healthy

=============================================================================
