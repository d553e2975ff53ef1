----------------------------- MODULE SyncRound -----------------------------
(***************************************************************************)
(* Anti-entropy. The puller asks, the peer reports its frontier and root,  *)
(* the puller fetches the pages that differ, and merges them:              *)
(*                                                                         *)
(*   idle -> asked -> pulling <-> capped                                   *)
(*                       `-> settling -> idle     (Settle, in Rebootstrap) *)
(*                                                                         *)
(* Both sides write, fold and truncate between any two of these steps.     *)
(* Messages carry no round number: a late report was true once and a page  *)
(* proves itself by its hash, so neither can mislead a later round.        *)
(***************************************************************************)
EXTENDS WatermarkDoor

Round(r, p) == replica[r].peer[p].round

Stage(r, p) == IF p \in Members(replica[r]) THEN Round(r, p).stage ELSE "none"

\* r starts a round with p. The question carries r's evidence, so both gain a witness.
Ask(r, p) ==
    LET me == replica[r] IN
    /\ Open(me)
    /\ Stage(r, p) = "idle"
    /\ Become(r, [me EXCEPT !.peer[p].round.stage = "asked"])
    /\ Send({[type |-> "ask", from |-> r, to |-> p,
              frontier |-> Reported(me), applied |-> me.frontier]})
    /\ UNCHANGED <<disk, ghost>>

(***************************************************************************)
(* r answers with its frontier and its root, both of one moment. The       *)
(* puller's frontier names what it lacks, so r may push some of that       *)
(* (`guided`) at once. A damaged tree is refused, never passed off as      *)
(* empty.                                                                  *)
(***************************************************************************)
Answer(r, guided, m) ==
    LET me       == replica[r]
        servable == me.damage = None
        report   == [type |-> "report", from |-> r, to |-> m.from, frontier |-> Reported(me),
                     servable |-> servable, root |-> IF servable THEN me.tree ELSE {}]
    IN
    /\ Arrives(m, "ask", r)
    /\ Open(me)
    /\ guided \subseteq me.tree
    /\ \A op \in guided : ~Covers(m.applied, DotOf(op))
    /\ Become(r, Witness(me, m.from, m.frontier))
    /\ UNCHANGED <<disk, ghost>>
    /\ Reply(m, {report} \cup Pushes(r, {m.from}, guided))

\* Adds to a round the pages at and below `roots` that differ from the local tree.
Explore(me, round, roots) ==
    LET found == UNION {Differing(page, me.tree, me.pages) : page \in roots} IN
    [round EXCEPT !.want = @ \cup (found \ me.pages), !.got = @ \cup (found \cap me.pages)]

\* r pins the reported root and starts to pull it, unless it has that tree already.
ReceiveReport(r, m) ==
    LET me    == replica[r]
        round == Explore(me, [NoRound EXCEPT !.frontier = m.frontier, !.root = m.root], {m.root})
        equal == round.want \cup round.got = {}
    IN
    /\ Arrives(m, "report", r) /\ m.servable
    /\ Stage(r, m.from) = "asked"
    /\ Become(r, [Witness(me, m.from, m.frontier) EXCEPT
          !.peer[m.from].round    = [round EXCEPT !.stage = IF equal THEN "settling" ELSE "pulling"],
          !.peer[m.from].pin      = IF equal THEN {} ELSE m.root,
          !.peer[m.from].refusals = 0])
    /\ UNCHANGED <<disk, ghost>>
    /\ Take(m)

\* This also resumes a capped round where it stopped.
RequestPages(r, p, pages) ==
    /\ Stage(r, p) \in {"pulling", "capped"}
    /\ pages # {} /\ pages \subseteq Round(r, p).want
    /\ Become(r, [replica[r] EXCEPT !.peer[p].round.stage = "pulling"])
    /\ Send({[type |-> "request", from |-> r, to |-> p, pages |-> pages]})
    /\ UNCHANGED <<disk, ghost>>

\* r may still store pages of its earlier trees, and serves those too.
ServePages(r, pages, m) ==
    /\ Arrives(m, "request", r)
    /\ pages # {} /\ pages \subseteq m.pages
    /\ UNCHANGED <<replica, disk, ghost>>
    /\ Reply(m, {[type |-> "pages", from |-> r, to |-> m.from, pages |-> pages]})

\* r has swept a requested page. `gone` names dots that only its snapshot can supply.
MissPages(r, gone, m) ==
    LET me == replica[r] IN
    /\ Arrives(m, "request", r)
    /\ \E page \in m.pages : ~IsSubtree(page, me.tree)
    /\ \A dot \in gone : Applied(me, dot) /\ ~InTree(me, dot)
    /\ UNCHANGED <<replica, disk, ghost>>
    /\ Reply(m, {[type |-> "miss", from |-> r, to |-> m.from, gone |-> gone]})

ReceivePages(r, m) ==
    LET round  == Round(r, m.from)
        wanted == m.pages \cap round.want
        me     == [replica[r] EXCEPT !.pages = @ \cup wanted]
        next   == Explore(me, [round EXCEPT !.want = @ \ wanted, !.got = @ \cup wanted],
                          UNION {Children(page) : page \in wanted})
    IN
    /\ Arrives(m, "pages", r)
    /\ Stage(r, m.from) = "pulling"
    /\ wanted # {}
    /\ Become(r, [me EXCEPT !.peer[m.from].round = next])
    /\ UNCHANGED <<disk, ghost>>
    /\ Take(m)

\* The round has used its budget of pages or time. It keeps its pin and its progress.
CapRound(r, p) ==
    /\ Stage(r, p) = "pulling" /\ Round(r, p).want # {}
    /\ Become(r, IF On("whole-tree")
                 THEN [replica[r] EXCEPT !.peer[p].round.stage = "capped"]
                 ELSE [replica[r] EXCEPT !.peer[p].round.want = {}])
    /\ UNCHANGED <<disk, net, ghost>>

Pulled(me, p) == UNION {Stored(page) : page \in me.peer[p].round.got \cap me.pages}

(***************************************************************************)
(* r merges the pulled operations `ops` through the door, having checked   *)
(* again that no page has been swept. A large merge comes in parts, and    *)
(* the `last` one leaves nothing out.                                      *)
(***************************************************************************)
Integrate(r, p, ops, last) ==
    LET me     == replica[r]
        merged == AdmitPulled(me, ops)
    IN
    /\ Stage(r, p) = "pulling" /\ Round(r, p).want = {}
    /\ On("whole-tree") => Round(r, p).got \subseteq me.pages
    /\ ops \subseteq Pulled(me, p)
    /\ last => \A op \in Pulled(me, p) \ ops : Known(me, DotOf(op))
    /\ Become(r, IF ~last THEN merged
                 ELSE [merged EXCEPT !.peer[p].round.stage = "settling",
                                     !.peer[p].round.got = {}, !.peer[p].pin = {}])
    /\ UNCHANGED <<disk, net, ghost>>

\* The round ends with no verdict: it timed out, lost a page, or is not worth finishing.
AbandonRound(r, p) ==
    /\ Stage(r, p) \in {"asked", "pulling", "capped"}
    /\ Become(r, [replica[r] EXCEPT !.peer[p].round = NoRound])
    /\ UNCHANGED <<disk, net, ghost>>

ExpirePin(r, p) ==
    /\ p \in Members(replica[r]) /\ replica[r].peer[p].pin # {}
    /\ Become(r, [replica[r] EXCEPT !.peer[p].pin = {}])
    /\ UNCHANGED <<disk, net, ghost>>

(***************************************************************************)
(* r frees the pages that neither its tree nor a pin reaches. Below a lost *)
(* page, intact ones look like garbage too, so a damaged tree stops it.    *)
(***************************************************************************)
Sweep(r) ==
    LET me   == replica[r]
        pins == IF On("pin") THEN {me.peer[p].pin : p \in Members(me)} ELSE {}
    IN
    /\ On("sweep-abort") => me.damage = None
    /\ Become(r, [me EXCEPT !.pages = UNION {Reachable(root, @) : root \in pins}])
    /\ ghost' = [ghost EXCEPT !.stranded[r] = {}]
    /\ UNCHANGED <<disk, net>>

=============================================================================
