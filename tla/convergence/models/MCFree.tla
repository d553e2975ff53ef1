------------------------------- MODULE MCFree -------------------------------
(***************************************************************************)
(* The model with no schedule: every action races with every other.        *)
(*                                                                         *)
(* MCOffers gives the parameters. The conditions here are only bounds, on  *)
(* writes, faults and messages. Each disjunct gets its own weight in a     *)
(* random walk, so an action has several if its variants matter.           *)
(*                                                                         *)
(* Two assumptions hold on all steps. A minted origin is new, and a        *)
(* restored disk is one that the replica once had, perhaps with less log.  *)
(***************************************************************************)
EXTENDS MCOffers

CONSTANTS
    MaxWrites,
    MaxFaults,  \* of each kind
    MaxPushes,  \* in flight at once
    Faults      \* the kinds that may happen; see AllFaults

VARIABLES
    left,    \* what remains of each budget
    window,  \* writes wait while this many are still spreading, so that some come late
    backup   \* backup[r] is a disk that r once had

freeVars == <<vars, left, window, backup>>

\* These leave a cluster healthy.
MildFaults == {"Recover", "Duplicate", "Resend", "CapRound", "AbandonRound", "ExpirePin", "ExpireStrikes"}

AllFaults == MildFaults \cup {"Wipe", "Restore", "LosePages", "LoseCells", "Leave", "Retain", "Reconfigure"}

ASSUME Faults \subseteq AllFaults

May(kind) == left[kind] > 0

Spend(kinds) ==
    /\ left' = [kind \in DOMAIN left |-> IF kind \in kinds THEN left[kind] - 1 ELSE left[kind]]
    /\ UNCHANGED <<window, backup>>

Gratis == UNCHANGED <<left, window, backup>>

----------------------------------------------------------------------------
\* The writes that some replica has queued, stored or folded, and another has not folded.
Spreading ==
    {op \in Written :
        /\ \E r \in Replica : op \notin ghost.folded[r]
        /\ \E r \in Replica :
              \/ op \in ghost.folded[r]
              \/ op.origin = replica[r].origin}

MayWrite == May("Write") /\ Cardinality(Spreading) < window

WriteTo(cells, Choices(_, _)) ==
    /\ MayWrite
    /\ \E r \in Replica, cell \in cells, edit \in Edits, level \in Levels :
          \E hlc \in Timestamps(replica[r]) :
              \E op \in Choices(replica[r], Usual(replica[r], cell, edit, hlc, level)) : Write(r, op)
    /\ Spend({"Write"})

AsItIs(me, op) == {op}

Writing ==
    \/ WriteTo({MainCell}, AsItIs)
    \/ WriteTo(OtherCells, AsItIs)
    \/ Wide /\ WriteTo({MainCell}, Variants)

Folding ==
    /\ \E r \in Replica :
          \/ \E n \in BatchCounts(replica[r]) : Persist(r, n)
          \/ \E op \in Foldable(replica[r]) : Fold(r, op)
          \/ \E table \in Tables : RegisterTable(r, table)
    /\ Gratis

Pushing ==
    /\ Cardinality({m \in net : m.type = "push"}) < MaxPushes
    /\ \E r \in Replica : \E peers \in Audiences(r), ops \in Parcels(replica[r]) : Push(r, peers, ops)
    /\ Gratis

Compacting ==
    /\ \E r \in Replica :
          \/ Image(replica[r]) # disk[r].saved /\ Checkpoint(r)
          \/ CheckpointDone(r)
          \/ \E point \in Points(replica[r]), silent \in Silent(replica[r]) : Compact(r, point, silent)
    /\ Gratis

Membership ==
    \E r \in Replica : \E p \in Peers(r) :
        \/ Join(r, p) /\ Gratis
        \/ May("Leave") /\ Leave(r, p) /\ Spend({"Leave"})

\* A request whose answer may still come is a fault, since the spare answer may stay in flight for ever.
Requesting(r, p, first, Request) ==
    \/ first /\ Request /\ Gratis
    \/ May("Resend") /\ ~first /\ Request /\ Spend({"Resend"})

InRound(r, p) == Stage(r, p) \notin {"none", "idle"}

Pulling ==
    \E r \in Replica : \E p \in Peers(r) :
        \/ RoundsInFlight < MaxRounds /\ Ask(r, p) /\ Gratis
        \/ /\ InRound(r, p)
           /\ \E pages \in Selections(Round(r, p).want, PagesOf(Round(r, p).root)) :
                 Requesting(r, p, MayRequestPages(r, p), RequestPages(r, p, pages))
        \/ InRound(r, p) /\ Integrate(r, p, Pulled(replica[r], p), TRUE) /\ Gratis
        \/ /\ InRound(r, p)
           /\ \E ops \in MergeParts(replica[r], p), last \in Widened({FALSE}, {TRUE}) : Integrate(r, p, ops, last)
           /\ replica' # replica
           /\ Gratis
        \/ p \in Members(replica[r]) /\ Settle(r, p) /\ Gratis

Sweeping == \E r \in Replica : Sweep(r) /\ vars' # vars /\ Gratis

Interrupting ==
    \E r \in Replica : \E p \in Peers(r) :
        \/ May("CapRound") /\ CapRound(r, p) /\ Spend({"CapRound"})
        \/ May("AbandonRound") /\ AbandonRound(r, p) /\ Spend({"AbandonRound"})
        \/ May("ExpirePin") /\ ExpirePin(r, p) /\ Spend({"ExpirePin"})
        \/ May("ExpireStrikes") /\ ExpireStrikes(r, p) /\ Spend({"ExpireStrikes"})
        \* A round that has lost a page to the sweep has no other end.
        \/ InRound(r, p) /\ ~(Round(r, p).got \subseteq replica[r].pages) /\ AbandonRound(r, p) /\ Gratis

Rebootstrapping ==
    \E r \in Replica :
        \/ May("Retain") /\ \E point \in Points(replica[r]) : Retain(r, point) /\ Spend({"Retain"})
        \/ \E p \in Peers(r) : Requesting(r, p, MayRequestSnapshot(r, p), RequestSnapshot(r, p))
        \/ SendSnapshot(r) /\ Gratis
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
    \/ May("Duplicate") /\ \E m \in net : Receive(m.to, m) /\ m \in net' /\ Spend({"Duplicate"})

----------------------------------------------------------------------------
\* r starts with `setup` after a fault of this kind.
Started(r, kind, setup) == Spend(IF setup = SetupOf(replica[r]) THEN {kind} ELSE {kind, "Reconfigure"})

NextSetups(r) == IF May("Reconfigure") THEN Setups(r) ELSE {SetupOf(replica[r])}

\* Not a step of the protocol: somebody copies r's disk.
BackUp(r) ==
    /\ backup' = [backup EXCEPT ![r] = [saved |-> disk[r].saved, log |-> disk[r].log]]
    /\ backup' # backup
    /\ UNCHANGED <<vars, left, window>>

Crashing ==
    /\ May("Recover")
    /\ \E r \in Replica : \E setup \in NextSetups(r), saved \in Widened(Images(r), {backup[r].saved}) :
          \E log \in FoundLogs(r, saved) : Recover(r, setup, saved, log) /\ Started(r, "Recover", setup)

Losing ==
    \E r \in Replica :
        \/ May("Restore") /\ BackUp(r)
        \/ May("Wipe") /\ \E setup \in NextSetups(r) : Wipe(r, setup) /\ Started(r, "Wipe", setup)
        \/ /\ May("Restore")
           /\ \E setup \in NextSetups(r), old \in {backup[r], [saved |-> disk[r].saved, log |-> disk[r].log]} :
                 \E log \in {old.log} \cup ShorterLogs(old.log) :
                     /\ Restore(r, setup, old.saved, Unsaved(log, old.saved))
                     /\ Started(r, "Restore", setup)
        \/ /\ May("LosePages")
           /\ \E setup \in NextSetups(r), whole \in Images(r) : \E saved \in WithoutPage(whole, whole) :
                 \E log \in FoundLogs(r, saved) : LosePages(r, setup, saved, log) /\ Started(r, "LosePages", setup)
        \/ /\ May("LoseCells")
           /\ \E setup \in NextSetups(r), whole \in Images(r) : \E bare \in WithoutCells(whole) :
                 \E saved \in {bare} \cup WithoutPage(bare, whole) : \E log \in FoundLogs(r, saved) :
                     LoseCells(r, setup, saved, log) /\ Started(r, "LoseCells", setup)

Repairing ==
    /\ \E r \in Replica :
          \/ Repaired(r)
          \/ \E point \in Points(replica[r]) \cup {LowestKey} : Rebuild(r, point)
    /\ Gratis

----------------------------------------------------------------------------
Budgets == [kind \in AllFaults \cup {"Write"} |->
    CASE kind = "Write"     -> MaxWrites
      [] kind \notin Faults -> 0
      [] kind = "Retain"    -> MaxWrites
      [] OTHER              -> MaxFaults]

Start(setups, windows) ==
    /\ StartedWith(setups)
    /\ left = Budgets
    /\ window \in windows
    /\ backup = [r \in Replica |-> [saved |-> BlankImage, log |-> {}]]

\* One replica may be new to the others, and the late table may be known to one replica alone.
FreeInit ==
    \E newcomers \in {{}} \cup Singletons({CHOOSE r \in Replica : TRUE}),
       early \in {Replica} \cup Singletons(Replica),
       retaining \in {{}, Replica} \cup Singletons(Replica) \cup AllButOne(Replica) :
        Start([r \in Replica |->
                  [members    |-> IF r \in newcomers THEN {} ELSE Replica \ (newcomers \cup {r}),
                   tables     |-> IF r \in early THEN Tables ELSE {Table},
                   standalone |-> FALSE,
                   retains    |-> r \in retaining]],
              {2, 3, MaxWrites})

FreeNext ==
    \/ Writing \/ Folding \/ Pushing \/ Compacting \/ Membership \/ Pulling \/ Sweeping \/ Interrupting
    \/ Rebootstrapping \/ Receiving \/ Crashing \/ Losing \/ Repairing

FreeSpec == FreeInit /\ [][FreeNext]_freeVars

=============================================================================
