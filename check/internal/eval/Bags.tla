-------------------------------- MODULE Bags --------------------------------
(* The standard operators on bags. A bag maps each of its elements to a      *)
(* positive count. On other functions, they give the results and errors of   *)
(* TLC's overrides.                                                          *)
EXTENDS TLC
LOCAL INSTANCE Naturals

LOCAL SumOver(items, Weight(_)) ==
    LET total[left \in SUBSET items] ==
            IF left = {} THEN 0
            ELSE LET one == CHOOSE item \in left : TRUE
                 IN  Weight(one) + total[left \ {one}]
    IN  total[items]

LOCAL Positive(counts) == [x \in {y \in DOMAIN counts : counts[y] > 0} |-> counts[x]]

EmptyBag == <<>>
IsABag(bag) == \A x \in DOMAIN bag : bag[x] \in Nat \ {0}
LOCAL Checked(bag) == IF Assert(IsABag(bag), <<"not a bag", bag>>) THEN bag ELSE bag

BagToSet(bag) == DOMAIN bag
SetToBag(set) == [x \in set |-> 1]
BagIn(x, bag) == x \in DOMAIN bag /\ bag[x] > 0
CopiesIn(x, bag) == IF x \in DOMAIN bag THEN bag[x] ELSE 0
BagCardinality(bag) == SumOver(DOMAIN Checked(bag), LAMBDA x : bag[x])

a (+) b == [x \in DOMAIN Checked(a) \cup DOMAIN Checked(b) |-> CopiesIn(x, a) + CopiesIn(x, b)]
a (-) b == Positive([x \in DOMAIN a |-> a[x] - CopiesIn(x, b)])
a \sqsubseteq b == \A x \in DOMAIN a : a[x] <= CopiesIn(x, b)

BagUnion(bags) ==
    [x \in UNION {DOMAIN bag : bag \in bags} |-> SumOver(bags, LAMBDA bag : CopiesIn(x, bag))]

BagOfAll(Image(_), bag) ==
    [y \in {Image(x) : x \in DOMAIN bag} |->
        SumOver({x \in DOMAIN bag : Image(x) = y}, LAMBDA x : bag[x])]

SubBag(bag) ==
    LET candidates == [DOMAIN bag -> UNION {0..bag[x] : x \in DOMAIN bag}]
    IN  {part \in {Positive(counts) : counts \in candidates} : part \sqsubseteq bag}
=============================================================================
