(** The error of exp's reduction, polynomial and roundings, on real numbers. *)

Set Warnings "-ambiguous-paths".
From Coq Require Import QArith.
From Flocq Require Import Mult_error.
From Interval Require Import Tactic.
From Gappa Require Import Gappa_tactic.
From Verified Require Export Model.
Open Scope R_scope.

(** Writes each constant in the goal as a quotient of integers. *)
Ltac constants :=
  repeat match goal with |- context [Q2R ?q] =>
    let n := eval vm_compute in (Qnum q) in
    let d := eval vm_compute in (Zpos (Qden q)) in
    change (Q2R q) with (IZR n / IZR d)
  end.

(** * The reduction *)

(** Between 2^52 and 2^53 the floats are the integers. *)
Lemma rounder_rounds x : Rabs x <= 2000 ->
  exists N, rnd (x + Q2R ROUNDER) = Q2R ROUNDER + IZR N /\ Rabs (IZR N - x) <= 1 / 2.
Proof.
  intros Hx. assert (E : Q2R ROUNDER = IZR (3 * 2 ^ 51)) by (constants; simpl; lra).
  exists (ZnearestE (x + Q2R ROUNDER) - 3 * 2 ^ 51)%Z. rewrite minus_IZR, <- E. split.
  - unfold round, scaled_mantissa, cexp, F2R. rewrite (mag_unique_pos radix2 _ 53).
    + simpl. rewrite !Rmult_1_r. ring.
    + constants. linear.
  - pose proof (Znearest_half (fun n => negb (Z.even n)) (x + Q2R ROUNDER)). linear.
Qed.

Lemma major_exact high N :
  format high -> Rabs (IZR N - high * Q2R LOG2_E) <= 1 / 2 -> Rabs high <= 708 ->
  format (IZR N * Q2R (- LN2_HIGH) + high).
Proof.
  constants. intros F HN Hh.
  destruct (Z.eq_dec N 0) as [->|N0]; [now rewrite Rmult_0_l, Rplus_0_l|].
  assert (Hq : bpow radix2 (-1 - 1) <= Rabs high).
  { assert (IZR N <= -1 \/ 1 <= IZR N) as []
      by (destruct (Z_lt_le_dec N 0); [left|right]; apply IZR_le; lia);
    apply Rabs_ge; [left|right]; linear. }
  assert (M : generic_format radix2 (FIX_exp (-54)) high).
  { revert F. apply generic_inclusion_mag. intros _. apply mag_ge_bpow in Hq.
    unfold FIX_exp, FLT_exp. lia. }
  apply FIX_format_generic in M. destruct M as [[m e] -> E]. simpl in E. subst e.
  unfold F2R in *. cbn [Fnum Fexp] in *.
  let c := eval vm_compute in (2 * Qnum LN2_HIGH)%Z in
  replace (_ + _) with (IZR (m - N * c) * bpow radix2 (-54))
    by (rewrite minus_IZR, mult_IZR; linear).
  apply format_multiple; [easy|]. rewrite minus_IZR, mult_IZR. apply Rabs_lt. clear Hq. linear.
Qed.

Lemma ln2_split : Rabs (ln 2 + Q2R (- LN2_HIGH) + Q2R (- LN2_LOW)) <= 0x1p-110.
Proof. constants. interval with (i_prec 130). Qed.

Lemma reduction_error high low N :
  format high -> Rabs high <= 708 -> Rabs low <= 0x1p-40 ->
  Rabs (IZR N - high * Q2R LOG2_E) <= 1 / 2 ->
  let r := rnd (fma (IZR N) (Q2R (- LN2_HIGH)) high + fma (IZR N) (Q2R (- LN2_LOW)) low) in
  Rabs r <= 0.3466 /\ Rabs (r - (high + low - IZR N * ln 2)) <= 0.251 * UNIT.
Proof.
  intros F Hh Hl HN. unfold fma. rewrite (rnd_exact _ (major_exact high N F HN Hh)).
  assert (Hs : Rabs (IZR N * (ln 2 + Q2R (- LN2_HIGH) + Q2R (- LN2_LOW))) <= 1024 * 0x1p-110).
  { apply product_le; [|apply ln2_split]. revert HN. constants. intros. linear. }
  set (major := IZR N * Q2R (- LN2_HIGH) + high). set (minor := IZR N * Q2R (- LN2_LOW) + low).
  assert (Hmajor : Rabs major <= 0.34658) by (revert HN; unfold major; constants; intros; linear).
  assert (Hminor : Rabs minor <= 0x1p-39) by (revert HN; unfold minor; constants; intros; linear).
  pose proof (rnd_error _ _ Hminor).
  pose proof (rnd_error_below (-1) (major + rnd minor) ltac:(easy) ltac:(clear HN; linear)).
  clear HN. unfold major, minor in *. split; linear.
Qed.

(** * The polynomial *)

Definition tail_with (rounded : R -> R) (r : R) : R :=
  let step c x y := rounded (y * x + Q2R c) in
  let s := rounded (r * r) in
  let odd := step C3 s (step C5 s (step C7 s (step C9 s (Q2R C11)))) in
  let even := step C2 s (step C4 s (step C6 s (step C8 s (Q2R C10)))) in
  rounded (odd * r + even).

Lemma polynomial_error r : -0.3466 <= r <= 0.3466 ->
  Rabs (((tail_with (fun x => x) r * r + 1) * r + 1 - exp r) / exp r) <= 0.15 * UNIT.
Proof.
  intros Hr. unfold tail_with, UNIT. constants.
  interval with (i_bisect r, i_taylor r, i_degree 14, i_prec 80).
Qed.

Lemma tail_error r : -0.3466 <= r <= 0.3466 ->
  Rabs (tail_with rnd r - tail_with (fun x => x) r) <= 1.15 * UNIT.
Proof.
  intros Hr. assert (H : Rabs r <= 355 / 1024) by linear. clear Hr.
  apply Rle_trans with (73 * bpow radix2 (-59)); [|linear].
  unfold tail_with. constants. gappa.
Qed.

(** 1 + r t rounds by u, or by u/2 if r is negative, and that error counts r times. *)
Lemma inner_error t r : -0.3466 <= r <= 0.3466 -> 0 <= t <= 1 ->
  Rabs ((fma t r 1 - (t * r + 1)) * r) <= 0.246 * UNIT * exp r.
Proof.
  intros Hr Ht. unfold fma. destruct (Rle_dec 0 r).
  - assert (r - 0.246 * exp r <= 0) by (assert (B : 0 <= r <= 0.3466) by lra; clear - B;
      interval with (i_bisect r, i_autodiff r, i_prec 30)).
    eapply Rle_trans; [apply (product_le _ _ (bpow radix2 (1 - 54)) r)|]; [|linear..].
    apply rnd_error_below; [easy|apply Rabs_le; simpl; nra].
  - assert (- r - 0.492 * exp r <= 0) by interval with (i_prec 30).
    eapply Rle_trans; [apply (product_le _ _ (bpow radix2 (0 - 54)) (- r))|]; [|linear..].
    apply rnd_error_below; [easy|apply Rabs_le; simpl; nra].
Qed.

Lemma power_error r : -0.3466 <= r <= 0.3466 ->
  let power := fma (fma (tail_with rnd r) r 1) r 1 in
  0.7 <= power <= 1.42 /\ near 1.6 power (exp r).
Proof.
  intros Hr. pose proof (tail_error r Hr) as Ht. pose proof (polynomial_error r Hr) as Hp.
  assert (He : 0.707 <= exp r <= 1.415) by (split; interval with (i_prec 30)).
  assert (HT : 0.4 <= tail_with (fun x => x) r <= 0.6)
    by (unfold tail_with; constants; split; interval with (i_prec 30)).
  assert (Hs : Rabs (r * r) <= 0.17 * exp r).
  { assert (r ^ 2 - 0.17 * exp r <= 0) by interval with (i_prec 30). apply Rabs_le. nra. }
  set (t := tail_with rnd r) in *. set (T := tail_with _ r) in Ht, Hp, HT. clearbody t T.
  pose proof (inner_error t r Hr ltac:(clear Hp; linear)) as Hi.
  apply (product_le _ _ _ _ Ht) in Hs.
  apply (fun H => product_le _ (exp r) _ (exp r) H ltac:(apply Rabs_le; lra)) in Hp.
  unfold Rdiv at 1 in Hp. rewrite Rmult_assoc, Rinv_l in Hp by lra.
  set (inner := fma t r 1) in *. clearbody inner.
  assert (Hy : Rabs (inner * r + 1 - exp r) <= 0.595 * UNIT * exp r) by linear.
  clear - He Hy. pose proof (rnd_error (inner * r + 1) (1.001 * exp r) ltac:(linear)).
  unfold fma. split; linear.
Qed.

(** * The whole *)

Lemma exp_small d D : Rabs d <= D -> D <= 0.001 -> Rabs (exp d - 1) <= 1.002 * D.
Proof.
  intros Hd HD. apply Rabs_le_inv in Hd. pose proof (exp_ineq1_le d).
  pose proof (exp_ineq1_le (- d)).
  assert (exp d * exp (- d) = 1) by (rewrite <- exp_plus, Rplus_opp_r; apply exp_0).
  assert (exp d * (1 - d) <= 1) by nra. assert (exp d <= 1.002) by nra. apply Rabs_le. nra.
Qed.

Lemma perturbed_exponent y a b e d :
  near e y (exp a) -> Rabs (a - b) <= d * UNIT -> 0 <= e <= 2 -> 0 <= d <= 1 ->
  near (e + 1.003 * d) y (exp b).
Proof.
  intros Hy Hab He Hd. apply exp_small in Hab; [|linear]. pose proof (exp_pos b).
  apply (fun H => product_le _ (exp b) _ (exp b) H ltac:(apply Rabs_le; lra)) in Hab.
  replace ((exp (a - b) - 1) * exp b) with (exp a - exp b) in Hab
    by (rewrite Rmult_minus_distr_r, <- exp_plus; f_equal; [f_equal|]; ring).
  apply Rabs_le_inv in Hy, Hab. apply Rabs_le. unfold UNIT in *.
  assert (0 <= d * exp b) by nra. assert (e * (exp a - exp b) <= 0.001 * (d * exp b)) by nra. lra.
Qed.

Lemma exp_steps_error high low :
  format high -> Rabs high <= 708 -> Rabs low <= 0x1p-40 ->
  let power := fst (exp_steps_real high low) in
  exists N, snd (exp_steps_real high low) = Q2R ROUNDER + IZR N /\ (-1021 <= N <= 1021)%Z /\
    0.7 <= power <= 1.42 /\ near 1.86 (power * bpow radix2 N) (exp (high + low)).
Proof.
  intros F Hh Hl power.
  destruct (rounder_rounds (high * Q2R LOG2_E)) as (N & EN & HN); [constants; linear|].
  assert (BN : -1022 < IZR N < 1022) by (revert HN; constants; intros; linear).
  exists N. split; [exact EN|]. split; [destruct BN as [A%lt_IZR B%lt_IZR]; lia|].
  destruct (reduction_error high low N F Hh Hl HN) as [Hr Hd].
  set (r := rnd (fma _ _ _ + _)) in Hr, Hd.
  assert (En : rnd (fma high (Q2R LOG2_E) (Q2R ROUNDER) - Q2R ROUNDER) = IZR N).
  { unfold fma. rewrite EN. replace (_ - _) with (IZR N) by ring.
    apply rnd_exact, format_integer, Rabs_lt. lra. }
  assert (E : power = fma (fma (tail_with rnd r) r (Q2R C1)) r (Q2R C0)).
  { unfold r. rewrite <- En. reflexivity. }
  replace (Q2R C1) with 1 in E by (constants; lra).
  replace (Q2R C0) with 1 in E by (constants; lra).
  destruct (power_error r) as [Hp He]; [clear - Hr; linear|]. rewrite <- E in Hp, He.
  split; [exact Hp|]. clearbody power r.
  apply (fun H => perturbed_exponent _ _ _ _ _ H Hd) in He; [|lra..].
  replace (exp (high + low)) with (exp (high + low - IZR N * ln 2) * bpow radix2 N)
    by (rewrite bpow_exp, <- exp_plus; f_equal; simpl; ring).
  unfold near. rewrite <- Rmult_minus_distr_r, <- Rmult_assoc. apply product_le.
  - pose proof (exp_pos (high + low - IZR N * ln 2)) as P. clear - He P. linear.
  - rewrite Rabs_pos_eq by apply bpow_ge_0. lra.
Qed.

Lemma exp_real_scaled high low otherwise N :
  Q2R EXP_LEAST <= high -> snd (exp_steps_real high low) = Q2R ROUNDER + IZR N ->
  exp_real high low otherwise = fst (exp_steps_real high low) * bpow radix2 N.
Proof.
  intros Hh E. unfold exp_real. rewrite E, Rle_bool_true by exact Hh.
  replace (_ - _) with (IZR N) by ring. now rewrite Zfloor_IZR.
Qed.

Theorem exp_real_error high low otherwise :
  format high -> Q2R EXP_LEAST <= high <= 708 -> Rabs low <= 0x1p-40 ->
  format (exp_real high low otherwise) /\
  near 1.86 (exp_real high low otherwise) (exp (high + low)).
Proof.
  intros F Hh Hl. assert (Ha : Rabs high <= 708) by (revert Hh; constants; intros; linear).
  destruct (exp_steps_error high low F Ha Hl) as (N & EN & HN & Hp & He).
  rewrite (exp_real_scaled _ _ _ N (proj1 Hh) EN). split; [|exact He].
  apply mult_bpow_exact_FLT; [apply format_rnd|].
  pose proof (mag_ge_bpow radix2 (fst (exp_steps_real high low)) 0
    ltac:(apply Rabs_ge; right; simpl bpow; lra)). lia.
Qed.

Lemma exp_real_0 otherwise : exp_real 0 0 otherwise = 1.
Proof.
  assert (E : fma 0 (Q2R LOG2_E) (Q2R ROUNDER) = Q2R ROUNDER).
  { unfold fma. replace (_ + _) with (Q2R ROUNDER) by ring.
    replace (Q2R ROUNDER) with (IZR (3 * 2 ^ 51)) by (constants; simpl; lra).
    apply rnd_exact, format_integer, Rabs_lt. simpl. lra. }
  rewrite (exp_real_scaled _ _ _ 0); [|constants; lra|rewrite Rplus_0_r; exact E].
  cbv beta iota zeta delta [exp_steps_real exp_steps ExpModel.operand fst]. rewrite E.
  unfold sub. rewrite Rminus_diag_eq, rnd_0 by easy.
  assert (Z : forall c, fma 0 c 0 = 0)
    by (intros; unfold fma; now rewrite Rmult_0_l, Rplus_0_l, rnd_0).
  unfold add. rewrite !Z, Rplus_0_l, rnd_0. unfold fma at 1. rewrite Rmult_0_r.
  replace (0 + Q2R C0) with 1 by (constants; lra). rewrite (rnd_exact _ format_1). apply Rmult_1_l.
Qed.
