----------------------------- MODULE MCBudgets -----------------------------
(***************************************************************************)
(* The limits of MCFree. They decide how a random walk spends its steps.   *)
(*                                                                         *)
(* Writes, faults and idle rounds are nearly always enabled. Left alone, a *)
(* walk would use up the first two before anything has been truncated, and *)
(* then fill up with the third. So writes wait for earlier ones to spread, *)
(* some writes and all faults wait for a situation that is drawn at        *)
(* random, and idle steps are rationed. Among the draws is one in which    *)
(* nothing waits.                                                          *)
(***************************************************************************)
EXTENDS MCSometimes

CONSTANTS
    MaxWrites,
    MaxFaults,  \* of each kind
    Faults      \* the kinds that may happen; see AllFaults

VARIABLES
    left,     \* what remains of each budget
    window,   \* writes wait while this many are still spreading
    reserve,  \* one write is kept back for each of these situations
    cue       \* the next fault hits a replica that is in this situation

budgets == <<left, window, reserve, cue>>

\* The budget of each of these is one, which every write and every other fault renews.
Rationed == {"Idle", "Duplicate", "Resend", "CapRound", "AbandonRound", "ExpirePin", "ExpireStrikes"}

\* These leave a cluster healthy.
MildFaults == Rationed \cup {"Recover"}

\* With these alone, snapshots are common, and little else gets in their way.
RetentionFaults == {"Retain", "Recover", "Duplicate", "Resend"}

AllFaults == MildFaults \cup {"Wipe", "Restore", "LosePages", "LoseCells", "Leave", "Retain", "Reconfigure"}

ASSUME Faults \subseteq AllFaults

Full == [kind \in AllFaults \cup {"Write"} |->
    CASE kind = "Write"     -> MaxWrites
      [] kind \notin Faults -> 0
      [] OTHER              -> IF kind \in Rationed THEN 1 ELSE MaxFaults]

May(kind) == left[kind] > 0

----------------------------------------------------------------------------
Situations ==
    {"any", "queueing", "folding", "saving", "saved", "pulling", "truncated"}
        \cup (IF Faults \subseteq MildFaults THEN {} ELSE {"owing", "spooling", "closed", "installed"})
        \cup (IF Faults \cap {"LosePages", "LoseCells"} = {} THEN {} ELSE {"damaged"})

In(r, situation) ==
    LET me == replica[r] IN
    CASE situation = "any"       -> TRUE
      [] situation = "queueing"  -> me.queue # <<>>
      [] situation = "folding"   -> \E op \in me.tree : ~Applied(me, DotOf(op))
      [] situation = "saving"    -> me.saving
      [] situation = "saved"     -> Cardinality(disk[r].saved.tree) > 1
      [] situation = "pulling"   -> \E p \in Members(me) : me.peer[p].round.got # {}
      [] situation = "truncated" -> disk[r].saved.watermark # LowestKey
      [] situation = "owing"     -> me.owed # {}
      [] situation = "spooling"  -> me.serving # None
      [] situation = "closed"    -> ~Open(me)
      [] situation = "installed" -> Installed(me) # {}
      [] situation = "damaged"   -> me.damage # None \/ me.lost # None

Cued == {r \in Replica : In(r, cue)}

\* The writes that some replica has queued, stored or folded, and another has not folded.
Spreading ==
    {op \in Written :
        /\ \E r \in Replica : op \notin ghost.folded[r]
        /\ \E r \in Replica : op \in ghost.folded[r] \/ op.origin = replica[r].origin}

WindowIsOpen == left.Write > Cardinality(reserve) /\ Cardinality(Spreading) < window

----------------------------------------------------------------------------
\* A push, a checkpoint or a round is idle unless one of these says otherwise.
NewTo(p, ops) == {op \in ops : ~Known(replica[p], DotOf(op))}

\* Witnesses change all the time, and most checkpoints store some anyway.
CheckpointBringsData(r) == [Image(replica[r]) EXCEPT !.witnesses = disk[r].saved.witnesses] # disk[r].saved

RoundBringsData(r, p) ==
    /\ p \notin replica[r].owed
    /\ \/ replica[p].damage = None /\ NewTo(r, replica[p].tree) # {}
       \/ \E dot \in Beyond(replica[p].durable, replica[r].frontier) : ~Known(replica[r], dot)

RoundBringsEvidence(r, p) ==
    LET Outdated(a, b) == b \in Members(replica[a]) /\ replica[a].peer[b].witness # replica[b].durable
    IN Outdated(r, p) \/ Outdated(p, r)

----------------------------------------------------------------------------
\* Every step of MCFree ends with one of these four.
Gratis == UNCHANGED budgets

Spend(kind) == left' = [left EXCEPT ![kind] = @ - 1] /\ UNCHANGED <<window, reserve, cue>>

Renewed(spent) == [[kind \in DOMAIN left |-> IF kind \in Rationed THEN Full[kind] ELSE left[kind]] EXCEPT ![spent] = @ - 1]

Writes(situations) == left' = Renewed("Write") /\ reserve' = reserve \ situations /\ UNCHANGED <<window, cue>>

Disturbs(kind) == left' = Renewed(kind) /\ cue' \in Situations /\ UNCHANGED <<window, reserve>>

FullBudgets ==
    /\ left = Full
    /\ window \in {1, 2, 3, MaxWrites}
    /\ \E late \in {{}, {"pulling", "truncated", "damaged"}, {"owing", "spooling", "installed"}} :
          reserve = late \cap Situations
    /\ cue \in {"any", "saved", "truncated"}

=============================================================================
