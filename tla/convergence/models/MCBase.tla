------------------------------- MODULE MCBase -------------------------------
(***************************************************************************)
(* The scheduler that all models of Convergence share.                     *)
(*                                                                         *)
(* The protocol's steps are too fine to interleave them all. So a model    *)
(* has a Plan, which names the moves whose races it is about. Those are    *)
(* `free`: they happen in every order, or never. The rest of the Routine   *)
(* is taken at once whenever it is enabled, and nothing else happens. A    *)
(* plan may begin with a script, whose states are checked like all others. *)
(***************************************************************************)
EXTENDS MCMoves, TLC

CONSTANTS
    Plan,       \* see Plain
    MaxWrites,  \* the script's writes included
    MaxAsks,    \* sync rounds in all, or 0 for as many as there may be
    MaxFaults   \* moves among Faults and duplicated messages, together

VARIABLES
    line,    \* the script's next line; 0 once the search has taken over
    left,    \* what remains of each budget
    backup   \* the disks when the script ended, which Restore goes back to

mcVars == <<vars, line, left, backup>>

\* What a replica does unprompted, the most urgent first.
Routine == <<
    "Persist", "Fold", "CheckpointDone", "Checkpoint", "Resume", "Repaired",
    "ReceivePush", "Answer", "ReceiveReport", "ReceiveRefusal",
    "RequestPages", "MissPages", "ServePages", "ReceivePages", "ReceiveMiss", "Integrate", "Settle",
    "BeginSnapshot", "SendSnapshot", "Install", "MergeInstall", "RefuseInstall", "Sweep">>

Faults == {
    "Recover", "Wipe", "Restore", "LosePages", "LoseCells",
    "CapRound", "AbandonRound", "ExpirePin", "ExpireStrikes"}

----------------------------------------------------------------------------
\* Words for writing plans.
Move(name, r) == <<name, r, Replica \ {r}>>

Towards(name, r, p) == <<name, r, {p}>>

By(r, names) == {Move(name, r) : name \in names}

ByAll(names) == UNION {By(r, names) : r \in Replica}

Writes(r, n) == [i \in 1..n |-> Move("Write", r)]

Forgets(r) == <<Move("Write", r), Move("Retain", r)>>

TwoRounds(r, p) == <<Towards("Ask", r, p), Towards("Ask", r, p)>>

Cluster == [r \in Replica |->
    [members |-> Replica \ {r}, tables |-> {Table}, standalone |-> FALSE, retains |-> FALSE]]

Retaining == [r \in Replica |-> [Cluster[r] EXCEPT !.retains = TRUE]]

Only(r, edit) == {<<r, edit>>}

Anyone(edits) == Replica \X edits

\* The elements are interchangeable, so the first write may as well add 1.
AnyWrites == <<Anyone({Add(1)}), Anyone({Add(1), Add(2), Remove(1), Remove(2)})>>

\* Three fixed writes, for models that are about how operations travel, not
\* what they do.
AddAddRemove == <<Anyone({Add(1)}), Anyone({Add(2)}), Anyone({Remove(1)})>>

Plain == [
    setups |-> Cluster,
    writes |-> AddAddRemove,  \* each write's <<writer, edit>> choices; the last set repeats
    script |-> <<>>,          \* moves to make first, with the whole Routine after each
    free   |-> {},
    never  |-> {},            \* names in the Routine that are left out after the script
    budget |-> <<>>]          \* further limits, by the name of a move

----------------------------------------------------------------------------
Smaller(a, b) == IF a <= b THEN a ELSE b

NextWrites == Plan.writes[Smaller(MaxWrites - left.Write + 1, Len(Plan.writes))]

\* Removing an element that nobody has added could show nothing.
Meaningful(edit) == edit.puts # {} \/ edit.touches \subseteq UNION {op.touches : op \in Written}

Act(move, again) ==
    LET r == move[2] IN
    CASE move[1] = "Write" ->
            \E write \in NextWrites :
                write[1] = r /\ Meaningful(write[2]) /\ Write(r, NewOperation(replica[r], write[2]))
      [] move[1] = "Restore" -> Restore(r, SetupOf(replica[r]), backup[r].saved, backup[r].log)
      [] OTHER -> Make(move, again)

Step(move) ==
    \E again \in IF move[1] \in Receipts /\ "Duplicate" \in DOMAIN left THEN BOOLEAN ELSE {FALSE} :
        LET costs == IF again THEN {"Duplicate", "Fault"}
                     ELSE IF move[1] \in Faults THEN {move[1], "Fault"} ELSE {move[1]}
        IN /\ \A cost \in costs \cap DOMAIN left : left[cost] > 0
           /\ left' = [b \in DOMAIN left |-> IF b \in costs THEN left[b] - 1 ELSE left[b]]
           /\ Act(move, again)

Urgency == [name \in {Routine[i] : i \in DOMAIN Routine} |-> CHOOSE i \in DOMAIN Routine : Routine[i] = name]

ScriptRoutine == ByAll(DOMAIN Urgency)

SearchRoutine ==
    {move \in ByAll(DOMAIN Urgency \ Plan.never) :
        ~\E free \in Plan.free : free[1] = move[1] /\ free[2] = move[2]}

Due(routine) ==
    LET ready == {move \in routine : ENABLED Make(move, FALSE)}
    IN {move \in ready : \A other \in ready : Urgency[move[1]] <= Urgency[other[1]]}

Budgets ==
    [Write |-> MaxWrites, Fault |-> MaxFaults]
        @@ (IF MaxAsks = 0 THEN <<>> ELSE [Ask |-> MaxAsks]) @@ Plan.budget

MCInit ==
    /\ StartedWith(Plan.setups)
    /\ line = IF Plan.script = <<>> THEN 0 ELSE 1
    /\ left = Budgets
    /\ backup = IF \E move \in Plan.free : move[1] = "Restore" THEN disk ELSE <<>>

MCNext ==
    \E due \in {Due(IF line = 0 THEN SearchRoutine ELSE ScriptRoutine)} :
        LET scripted == line \in DOMAIN Plan.script IN
        /\ line' = IF due # {} THEN line ELSE IF scripted THEN line + 1 ELSE 0
        /\ \E move \in IF due # {} THEN due ELSE IF scripted THEN {Plan.script[line]} ELSE Plan.free :
              Step(move)
        /\ backup' = IF line' # 0 /\ backup # <<>> THEN disk' ELSE backup

MCSpec == MCInit /\ [][MCNext]_mcVars

(***************************************************************************)
(* Whatever has no budget keeps happening. One round in flight can shut    *)
(* out another again and again, so Ask needs strong fairness.              *)
(***************************************************************************)
Unbudgeted == {move \in Plan.free : move[1] \notin Faults \cup DOMAIN Budgets}

FairSpec ==
    /\ MCSpec
    /\ WF_mcVars(MCNext)
    /\ \A move \in {m \in Unbudgeted : m[1] = "Ask"} : SF_vars(Make(move, FALSE))
    /\ \A move \in {m \in Unbudgeted : m[1] # "Ask"} : WF_vars(Make(move, FALSE))

\* For plans that treat all replicas alike. No action orders replicas' names.
Symmetry == Permutations(Replica)

(***************************************************************************)
(* The part of a checkpoint that matters in plans with no restart and no   *)
(* CheckpointRest. Every other move only asks which dots a checkpoint      *)
(* knows, or reads its cells and heads.                                    *)
(***************************************************************************)
Essence(image) ==
    <<image.frontier, image.pending, image.news, image.cells,
      {op \in image.tree : ~Applied(image, DotOf(op))}>>

NoRestartView ==
    <<replica, net, ghost, line, left,
      [r \in Replica |-> <<disk[r].log, Essence(disk[r].saved), {Essence(i) : i \in disk[r].saving}>>]>>

----------------------------------------------------------------------------
\* A script that got stuck would leave nothing to check.
ScriptRuns == line \in DOMAIN Plan.script => ENABLED MCNext

\* The design in which every install merges, without the guards that only a replacing one needs (rule B13).
MergeAlone == {"replace-install", "source-check", "refold", "refold-mark"}

(***************************************************************************)
(* The model for a guard checks this, and the one property that shows the  *)
(* real harm. This is true whenever a guard is off, so the search does not *)
(* stop at the first symptom.                                              *)
(***************************************************************************)
SafeWithAllGuards ==
    Off \in {{}, MergeAlone} =>
        /\ PrefixClosed /\ NothingPending /\ CausallyClosed /\ FrontierIsHonest
        /\ EqualFrontiersAgree /\ AddWins /\ ReadsOwnWrites /\ OwnWritesAreNeverHeld
        /\ LackedIsRetained /\ CompleteRoundsDeliver /\ HealthyNeedsNoSnapshot /\ HealthyHasNoGaps
        /\ SnapshotsAreOneMoment /\ DotsAreUnique /\ HeadsCoverFolded
        /\ NoLostWrite /\ NoWrongRead

EventuallyConverged == <>[]Converged

EventuallyTreesAreEmpty == <>[]TreesAreEmpty

=============================================================================
