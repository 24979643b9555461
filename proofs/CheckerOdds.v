(** Enclosures of the odds at a corner and of their tangent. The classes share their exponentials:
    S(k) = exp(k (top - own)) * sum of exp(k (x - top)), where top is the strongest rival. *)

Set Warnings "-ambiguous-paths".
From Coq Require Import QArith Qreals.
From Verified Require Import IntervalK CheckerIntervals.
Open Scope R_scope.

(** * Lists of rationals *)

Definition greatest (xs : list Q) : Q :=
  fold_right (fun x top => if Qle_bool x top then top else x) (hd 0%Q xs) xs.

Lemma greatest_spec xs :
  (xs = [] \/ In (greatest xs) xs) /\ forall x, In x xs -> Q2R x <= Q2R (greatest xs).
Proof.
  unfold greatest. set (f := fun x top : Q => _).
  assert (H : forall d, (fold_right f d xs = d \/ In (fold_right f d xs) xs) /\
                        forall x, In x xs -> Q2R x <= Q2R (fold_right f d xs)).
  { intros d. induction xs as [|y ys [A B]]; simpl; [tauto|].
    set (top := fold_right f d ys) in *. unfold f. destruct (Qle_bool y top) eqn:E.
    - apply Qle_bool_R in E. split; [tauto|]. intros x [<-|H]; auto.
    - apply Qlt_bool_R in E. split; [tauto|]. intros x [<-|H]; [|apply B in H]; lra. }
  destruct (H (hd 0%Q xs)) as [[A|A] B]; split; auto. rewrite A. destruct xs; simpl; auto.
Qed.

Lemma rivals_map {A B} (f : A -> B) xs i : rivals (map f xs) i = map f (rivals xs i).
Proof. unfold rivals. now rewrite map_app, firstn_map, skipn_map. Qed.

Definition differences (own : Q) (xs : list Q) : list R := map (fun x => Q2R x - Q2R own) xs.

Lemma gaps_rational own others i :
  gaps (map Q2R own) (map Q2R others) i = differences (nth i own 0%Q) (rivals others i).
Proof.
  unfold gaps. rewrite rivals_map, map_map, <- (Q2R_Z 0). now rewrite (map_nth Q2R own 0%Q).
Qed.

(** * Where the odds fall, and where they rise *)

Lemma odds_fall d k b : (forall x, In x d -> x <= 0) -> k <= b -> odds d b <= odds d k.
Proof.
  intros H Hk. unfold odds. induction d as [|x d IH]; simpl in *; [lra|].
  apply Rplus_le_compat; [apply exp_le; specialize (H x (or_introl eq_refl)); nra|auto].
Qed.

(** Once a single term exceeds S(0), the convex S rises. *)
Lemma odds_rise d x c k :
  In x d -> 0 < c <= k -> INR (length d) <= c * x -> odds d c <= odds d k.
Proof.
  intros Hx Hc Hn.
  assert (odds d 0 = INR (length d)).
  { clear. unfold odds. induction d; [easy|]. cbn [length]. rewrite S_INR. simpl.
    rewrite Rmult_0_l, exp_0. lra. }
  assert (exp (c * x) <= odds d c).
  { destruct (in_split _ _ Hx) as (p & q & ->). unfold odds. rewrite map_app, sum_app. simpl.
    pose proof (odds_nonneg p c). pose proof (odds_nonneg q c). unfold odds in *. lra. }
  pose proof (exp_ineq1_le (c * x)). pose proof (odds_tangent d c 0).
  pose proof (odds_tangent d c k). assert (0 <= slope d c); nra.
Qed.

(** * Tables of exponentials *)

Definition same (x y : Q) : bool := (Qnum x =? Qnum y)%Z &&& (Qden x =? Qden y)%positive.

Lemma same_eq x y : same x y = true -> x = y.
Proof.
  destruct x, y. intros [A%Z.eqb_eq B%Pos.eqb_eq]%both. simpl in *. congruence.
Qed.

Section Precision.

Variable prec : I.precision.

Definition table := Q -> Q -> list (I.type * I.type).

Definition entry (top k x : Q) : I.type * I.type :=
  let lag := (x - top)%Q in
  let weight := exponential prec (k * lag) in (weight, I.mul prec (rational prec lag) weight).

Definition tabulates (T : table) (xs : list Q) := forall top k, T top k = map (entry top k) xs.

(** The rows for the ends of k, which most classes use, are computed once. *)
Definition tabulate (xs : list Q) (a b : Q) : table :=
  let row top k := map (entry top k) xs in
  let leader := greatest xs in
  let at_a := row leader a in
  let at_b := if same b a then at_a else row leader b in
  fun top k =>
    if same top leader &&& same k a then at_a
    else if same top leader &&& same k b then at_b
    else row top k.

Lemma tabulate_correct xs a b : tabulates (tabulate xs a b) xs.
Proof.
  intros top k. unfold tabulate. destruct (same top _) eqn:E; [apply same_eq in E as ->|easy].
  destruct (same k a) eqn:A; [now apply same_eq in A as ->|].
  destruct (same k b) eqn:B; [apply same_eq in B as ->|easy]. now rewrite A.
Qed.

(** * One class at a corner *)

Variables (T : table) (own : Q) (others : list Q) (i : nat).
Hypothesis T_correct : tabulates T others.

Let d := differences own (rivals others i).

Lemma shifted top k s :
  odds d k + slope d k * s =
  exp (k * (top - Q2R own)) *
  (let W := sum (map (fun x => exp (k * (Q2R x - top))) (rivals others i)) in
   let M := sum (map (fun x => (Q2R x - top) * exp (k * (Q2R x - top))) (rivals others i)) in
   W + ((top - Q2R own) * W + M) * s).
Proof.
  unfold odds, slope, d, differences. induction (rivals others i) as [|x xs IH]; simpl in *; [ring|].
  replace (k * (Q2R x - Q2R own)) with (k * (top - Q2R own) + k * (Q2R x - top)) by ring.
  rewrite exp_plus. lra.
Qed.

(** Encloses S(k) + S'(k) s, for each step s. *)
Definition tangent (k : Q) : Q -> I.type :=
  let top := greatest (rivals others i) in
  let row := rivals (T top k) i in
  let E := exponential prec (k * (top - own)) in
  let W := total prec (map fst row) in
  let D := I.add prec (I.mul prec (rational prec (top - own)) W) (total prec (map snd row)) in
  fun s => I.mul prec E (if same s 0 then W else I.add prec W (I.mul prec D (rational prec s))).

Lemma tangent_correct k s : encloses (tangent k s) (odds d (Q2R k) + slope d (Q2R k) * Q2R s).
Proof.
  unfold tangent. set (top := greatest _).
  rewrite (shifted (Q2R top)), !T_correct, !rivals_map, !map_map. cbv zeta.
  assert (E : forall x y, encloses (exponential prec (k * (x - y))) (exp (Q2R k * (Q2R x - Q2R y)))).
  { intros. rewrite <- Q2R_minus, <- Q2R_mult. apply exponential_correct. }
  assert (L : forall x y, encloses (rational prec (x - y)) (Q2R x - Q2R y)).
  { intros. rewrite <- Q2R_minus. apply rational_correct. }
  pose proof (total_correct prec _ _ (rivals others i) (fun x => E x top)) as W.
  apply J.mul_correct; [apply E|]. destruct (same s 0) eqn:Z.
  - apply same_eq in Z as ->. now rewrite (Q2R_Z 0 : Q2R 0 = 0), Rmult_0_r, Rplus_0_r.
  - apply J.add_correct; [exact W|]. apply J.mul_correct; [|apply rational_correct].
    apply J.add_correct; [apply J.mul_correct; [apply L|exact W]|].
    apply total_correct. intros x. apply J.mul_correct; [apply L|apply E].
Qed.

Lemma value_correct k : encloses (tangent k 0) (odds d (Q2R k)).
Proof.
  generalize (tangent_correct k 0). now rewrite (Q2R_Z 0 : Q2R 0 = 0), Rmult_0_r, Rplus_0_r.
Qed.

(** At each k in [a, b], S(k) is at least a member of one of these. [line] is the tangent at t. *)
Definition floors (a b t : Q) (line : Q -> I.type) : list I.type :=
  let gap := (greatest (rivals others i) - own)%Q in
  if Qle_bool gap 0 then [tangent b 0] else
  let far := (inject_Z (Z.of_nat (length (rivals others i))) / gap)%Q in
  let stop := greatest [t; far] in
  [line (a - t)%Q; line ((if Qle_bool b stop then b else stop) - t)%Q].

Lemma floors_correct a b t k :
  Q2R a <= Q2R t -> Q2R a <= k <= Q2R b ->
  exists X x, In X (floors a b t (tangent t)) /\ encloses X x /\ x <= odds d k.
Proof.
  intros Ht Hk. unfold floors. destruct (greatest_spec (rivals others i)) as [Hin Hmax].
  set (top := greatest (rivals others i)) in *. destruct (Qle_bool (top - own) 0) eqn:G.
  { exists (tangent b 0), (odds d (Q2R b)). split; [now left|split; [apply value_correct|]].
    apply Qle_bool_R in G. rewrite Q2R_minus, (Q2R_Z 0 : Q2R 0 = 0) in G. apply odds_fall; [|lra].
    intros x (y & <- & H%Hmax)%in_map_iff. lra. }
  apply Qlt_bool_R in G. rewrite (Q2R_Z 0 : Q2R 0 = 0) in G.
  set (far := (_ / _)%Q). destruct (greatest_spec [t; far]) as [_ Hstop].
  set (stop := greatest [t; far]) in *. set (c := if Qle_bool b stop then b else stop).
  assert (exists k', Q2R a <= k' <= Q2R c /\ odds d k' <= odds d k) as (k' & Hk' & Hle).
  { unfold c. destruct (Qle_bool b stop); [exists k; lra|].
    destruct (Rle_dec k (Q2R stop)); [exists k; lra|]. exists (Q2R stop).
    assert (Q2R t <= Q2R stop /\ Q2R far <= Q2R stop) as [] by (split; apply Hstop; simpl; auto).
    split; [lra|]. destruct Hin as [E|Hin]; [unfold d; rewrite E; apply Rle_refl|].
    assert (Hfar : Q2R far * Q2R (top - own) = INR (length d)).
    { unfold far, d, differences. rewrite Q2R_div, Q2R_Z, <- INR_IZR_INZ, map_length; [field; lra|].
      intros E%Qeq_eqR. rewrite (Q2R_Z 0 : Q2R 0 = 0) in E. lra. }
    assert (Hd : In (Q2R (top - own)) d).
    { rewrite Q2R_minus. now apply (in_map (fun x => Q2R x - Q2R own)). }
    assert (0 < INR (length d)) by (apply lt_0_INR; destruct d; simpl in *; [easy|lia]).
    apply (odds_rise _ _ _ _ Hd); nra. }
  generalize (odds_above_floor d _ _ (Q2R t) _ Hk'). unfold tangent_floor.
  rewrite <- !Q2R_minus. apply Rmin_case; intros Hfloor.
  - eexists _, _. split; [now left|split; [apply tangent_correct|lra]].
  - eexists _, _. split; [right; now left|split; [apply tangent_correct|lra]].
Qed.

End Precision.
