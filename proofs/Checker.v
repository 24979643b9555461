(** A checker for finite certificates that runs inside Coq, and the proof that it is sound. *)

Set Warnings "-ambiguous-paths".
From Coq Require Export QArith.
From Coq Require Import Qreals.
From Verified Require Export IntervalK.
From Verified Require Import CheckerIntervals CheckerOdds.
Open Scope R_scope.

(** * What a certificate says *)

Record problem := Problem { lows : list Q; highs : list Q; k_low : Q; k_high : Q }.

(** A rational times a power of ten, which keeps a bound such as 1e-10000 short. *)
Record number := Number { significand : Q; exponent : Z }.
Definition value (x : number) : R := Q2R (significand x) * powerRZ 10 (exponent x).

Record claim := Claim {
  class : nat; lower : number; upper : number;
  k_min : Q; at_most : number; k_max : Q; at_least : number }.

Definition allowed (P : problem) (k : R) (u : list R) : Prop :=
  Q2R (k_low P) <= k <= Q2R (k_high P) /\ box (map Q2R (lows P)) (map Q2R (highs P)) u.

(** The bounds enclose the range, and the range reaches the inner bounds. *)
Definition holds (P : problem) (c : claim) : Prop :=
  (forall k u, allowed P k u -> value (lower c) <= softmax k u (class c) <= value (upper c)) /\
  (exists k u, allowed P k u /\ softmax k u (class c) <= value (at_most c)) /\
  (exists k u, allowed P k u /\ value (at_least c) <= softmax k u (class c)).

(** * The checker *)

Fixpoint ordered (xs ys : list Q) : bool :=
  match xs, ys with
  | [], [] => true
  | x :: xs, y :: ys => Qle_bool x y &&& ordered xs ys
  | _, _ => false
  end.

Section Precision.

Variable prec : I.precision.

(** Encloses x (1 + S). Comparing that with 1 compares x with the probability 1 / (1 + S). *)
Definition ratio (x : number) (S : I.type) : I.type :=
  let X := I.mul prec (rational prec (significand x))
                      (I.power_int prec (integer prec 10) (exponent x)) in
  I.mul prec X (I.add prec (integer prec 1) S).

Definition under (x : number) (S : I.type) : bool := below prec (ratio x S) (integer prec 1).
Definition over (x : number) (S : I.type) : bool :=
  Qle_bool 0 (significand x) &&& below prec (integer prec 1) (ratio x S).

Definition check_claim (P : problem) (worst best : table) (c : claim) : bool :=
  let (lo, hi, a, b) := P in
  let i := class c in
  let line := tangent prec worst (nth i lo 0%Q) hi i in
  let at_a := line a 0%Q in
  let at_b := if same b a then at_a else line b 0%Q in
  let peak := tangent prec best (nth i hi 0%Q) lo i (k_max c) in
  (i <? length lo)%nat &&& Qle_bool a (k_max c) &&& Qle_bool (k_max c) b &&&
  under (lower c) at_a &&& under (lower c) at_b &&&
  over (at_most c) (if same (k_min c) a then at_a else at_b) &&&
  under (at_least c) (peak 0%Q) &&&
  forallb (over (upper c)) (floors prec best (nth i hi 0%Q) lo i a b (k_max c) peak).

Definition check_at (P : problem) (claims : list claim) : bool :=
  let (lo, hi, a, b) := P in
  Qle_bool 0 a &&& ordered lo hi &&&
  forallb (check_claim P (tabulate prec hi a b) (tabulate prec lo a b)) claims.

(** * Soundness *)

Lemma ordered_correct xs ys : ordered xs ys = true -> Forall2 Rle (map Q2R xs) (map Q2R ys).
Proof.
  revert ys. induction xs; intros [|y ys]; try discriminate; [constructor|].
  intros [A B]%both. constructor; auto using Qle_bool_R.
Qed.

Lemma ratio_correct x S s : encloses S s -> encloses (ratio x S) (value x * (1 + s)).
Proof.
  intros H. apply J.mul_correct; [|apply J.add_correct; [apply integer_correct|exact H]].
  apply J.mul_correct; [apply rational_correct|].
  apply (J.power_int_correct prec (exponent x)), integer_correct.
Qed.

Lemma probability_odds d k : 0 < 1 + odds d k /\ probability d k * (1 + odds d k) = 1.
Proof. pose proof (odds_nonneg d k). unfold probability. split; [|field]; lra. Qed.

Lemma under_correct x S d k :
  under x S = true -> encloses S (odds d k) -> value x <= probability d k.
Proof.
  intros H E. destruct (probability_odds d k).
  pose proof (below_correct _ _ _ _ _ H (ratio_correct x _ _ E) (integer_correct _ _)). nra.
Qed.

Lemma over_correct x S s d k :
  over x S = true -> encloses S s -> s <= odds d k -> probability d k <= value x.
Proof.
  intros [N%Qle_bool_R H]%both E Hs. destruct (probability_odds d k).
  pose proof (below_correct _ _ _ _ _ H (integer_correct _ _) (ratio_correct x _ _ E)).
  rewrite (Q2R_Z 0 : Q2R 0 = 0) in N.
  assert (0 <= value x) by (apply Rmult_le_pos; [exact N|apply powerRZ_le; lra]).
  apply Rmult_le_reg_r with (1 + odds d k); nra.
Qed.

Lemma check_claim_sound lo hi a b worst best c :
  0 <= Q2R a -> Forall2 Rle (map Q2R lo) (map Q2R hi) ->
  tabulates prec worst hi -> tabulates prec best lo ->
  check_claim (Problem lo hi a b) worst best c = true -> holds (Problem lo hi a b) c.
Proof.
  intros Ha Hbox Tw Tb. unfold check_claim, holds, allowed. cbn [lows highs k_low k_high].
  set (i := class c). set (line := tangent prec worst _ hi i).
  replace (if same b a then line a 0%Q else line b 0%Q) with (line b 0%Q)
    by (destruct (same b a) eqn:E; [apply same_eq in E as ->|]; reflexivity).
  intros [[[[[[[Hi Hat]%both Htb]%both La]%both Lb]%both Hmost]%both Hleast]%both Hupper]%both.
  apply Nat.ltb_lt in Hi. rewrite <- (map_length Q2R) in Hi. apply Qle_bool_R in Hat, Htb.
  pose proof (value_correct prec worst (nth i lo 0%Q) hi i Tw) as Worst.
  pose proof (value_correct prec best (nth i hi 0%Q) lo i Tb) as Best.
  rewrite <- gaps_rational in Worst, Best.
  pose proof (fun k Hk => corners_attained (Q2R a) (Q2R b) k _ _ i Hk Hbox Hi) as Reached.
  split; [|split].
  - intros k u [Hk Hu]. rewrite (ordered_length _ _ (proj1 Hu)) in Hi. split.
    + eapply Rle_trans; [|exact (minimum_at_end _ _ _ _ _ _ _ Ha Hk Hu Hi)].
      apply Rmin_glb; [exact (under_correct _ _ _ _ La (Worst a))|].
      exact (under_correct _ _ _ _ Lb (Worst b)).
    + eapply Rle_trans; [apply (corner_odds k _ _ u i ltac:(lra) Hu Hi)|]. rewrite gaps_rational.
      destruct (floors_correct prec best (nth i hi 0%Q) lo i Tb a b (k_max c) k Hat Hk)
        as (X & x & Hin & E & Hx).
      exact (over_correct _ _ _ _ _ (proj1 (forallb_forall _ _) Hupper X Hin) E Hx).
  - assert (exists e, Q2R a <= Q2R e <= Q2R b /\ over (at_most c) (line e 0%Q) = true)
      as (e & He & Hover).
    { destruct (same (k_min c) a); [exists a|exists b]; (split; [lra|exact Hmost]). }
    destruct (Reached _ He) as [(k & u & Hk & Hu & E) _]. exists k, u. split; [now split|].
    rewrite E. exact (over_correct _ _ _ _ _ Hover (Worst e) (Rle_refl _)).
  - destruct (Reached _ (conj Hat Htb)) as [_ (k & u & Hk & Hu & E)]. exists k, u.
    split; [now split|]. rewrite E. exact (under_correct _ _ _ _ Hleast (Best _)).
Qed.

End Precision.

Definition check (bits : positive) := check_at (F.PtoP bits).

Theorem check_sound bits P claims : check bits P claims = true -> Forall (holds P) claims.
Proof.
  destruct P as [lo hi a b]. intros [[Ha%Qle_bool_R Hbox%ordered_correct]%both H]%both.
  rewrite (Q2R_Z 0 : Q2R 0 = 0) in Ha. apply Forall_forall. intros c Hc.
  eapply check_claim_sound; [easy|easy|..|exact (proj1 (forallb_forall _ _) H c Hc)];
    apply tabulate_correct.
Qed.
