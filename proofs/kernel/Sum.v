(** The kernel's sums of non-negative floats are within 20u, for any number of terms up to 2^32. *)

From Coq Require Export Permutation.
From Flocq Require Import Pff2Flocq.
From Verified Require Export Model.

(** * The order of the additions *)

(** A lane adds each block plainly, and passes the subtotals to a compensated sum. *)
Definition lane_sum (blocks : list (list R)) : R :=
  let total := fold_left accumulate (map (fun block => fold_left add block 0) blocks) (0, 0) in
  add (fst total) (snd total).

(** Lanes are then added in a tree, of at most the given depth. *)
Inductive summed : nat -> list R -> R -> Prop :=
  | one_lane depth blocks :
      INR (length blocks) * INR BLOCK <= 0x1p32 ->
      Forall (fun block => length block <= BLOCK / WIDTH)%nat blocks ->
      summed depth (concat blocks) (lane_sum blocks)
  | two_halves depth xs ys s t :
      summed depth xs s -> summed depth ys t -> summed (S depth) (xs ++ ys) (add s t).

(** [s] is what the kernel gets for [terms], in whatever way they are dealt to the lanes. *)
Definition row_sum (terms : list R) (s : R) : Prop :=
  exists dealt, Permutation terms dealt /\ summed (Nat.log2 WIDTH) dealt s.

Lemma dealt_to_blocks m : forall xs : list R, (length xs <= m * 16)%nat ->
  exists blocks, concat blocks = xs /\ length blocks = m /\
    Forall (fun block => length block <= 16)%nat blocks.
Proof.
  induction m as [|m IH]; intros xs H; [exists []; now destruct xs|].
  destruct (IH (skipn 16 xs)) as (blocks & E & <- & F); [rewrite skipn_length; lia|].
  exists (firstn 16 xs :: blocks). cbn [concat]. rewrite E, firstn_skipn.
  repeat split. constructor; [apply firstn_le_length|exact F].
Qed.

(** The limits above leave room for every row of up to 2^32 terms. *)
Theorem row_sum_exists terms : INR (length terms) <= 0x1p32 -> exists s, row_sum terms s.
Proof.
  assert (exists m, INR m = 0x1p25) as [m Hm] by (exists (2 ^ 25)%nat; rewrite pow_INR; simpl; lra).
  assert (H : forall d xs, (length xs <= 2 ^ d * (m * 16))%nat -> exists s, summed d xs s).
  { induction d as [|d IH]; intros xs H; cbn [Nat.pow] in H.
    - destruct (dealt_to_blocks m xs ltac:(lia)) as (blocks & <- & <- & F).
      eexists. apply one_lane; [rewrite Hm; simpl; lra|exact F].
    - set (half := (2 ^ d * (m * 16))%nat). rewrite <- (firstn_skipn half xs).
      destruct (IH (firstn half xs)) as [s Hs]; [apply firstn_le_length|].
      destruct (IH (skipn half xs)) as [t Ht]; [rewrite skipn_length; lia|].
      eexists. apply two_halves; eassumption. }
  intros Hn. destruct (H 3%nat terms) as [s Hs]; [|now exists s, terms].
  apply INR_le. rewrite !mult_INR, Hm. simpl. lra.
Qed.

(** * The errors *)

Definition term (x : R) : Prop := format x /\ 0 <= x.

Lemma term_0 : term 0.
Proof. split; [apply generic_format_0|lra]. Qed.

Lemma terms_nonneg xs : Forall term xs -> 0 <= sum xs.
Proof. induction 1 as [|? ? []]; simpl; lra. Qed.

Lemma sum_permuted xs ys : Permutation xs ys -> sum xs = sum ys.
Proof. induction 1; simpl; lra. Qed.

Lemma member_le_sum (f : R -> R) x xs :
  Forall (fun y => 0 <= f y) xs -> In x xs -> f x <= sum (map f xs).
Proof.
  intros H. assert (0 <= sum (map f xs) /\ (In x xs -> f x <= sum (map f xs))); [|easy].
  induction H as [|y ys ? _ [? IH]]; simpl; (split; [lra|]); [easy|]. intros [->|I%IH]; lra.
Qed.

Theorem two_sum_exact x y : format x -> format y -> fst (two_sum x y) + snd (two_sum x y) = x + y.
Proof.
  apply (TwoSum_correct (-1074) 53); try easy.
  intros n. now rewrite Z.even_opp, Z.add_1_r, Z.even_succ, <- Z.negb_even, Bool.negb_involutive.
Qed.

Lemma add_error e x X y Y :
  0 <= e <= 100 -> term x -> term y -> 0 <= X -> 0 <= Y -> near e x X -> near e y Y ->
  term (add x y) /\ near (e + 1.001) (add x y) (X + Y).
Proof.
  intros He [Fx Px] [Fy Py] PX PY Hx Hy. split; [split; [apply format_rnd|apply rnd_nonneg; lra]|].
  pose proof (rnd_sum_error x y (x + y) Fx Fy ltac:(linear)).
  assert (e * (X + Y) <= 100 * (X + Y)) by nra. unfold add. linear.
Qed.

Lemma plain_error xs : Forall term xs -> INR (length xs) <= 16 ->
  term (fold_left add xs 0) /\
  near (1.001 * INR (Nat.pred (length xs))) (fold_left add xs 0) (sum xs).
Proof.
  induction xs as [|x xs IH] using rev_ind; [split; [apply term_0|simpl; linear]|].
  rewrite Forall_app, Forall_cons_iff, fold_left_app, sum_app, last_length, S_INR.
  intros (Hxs & Hx & _) Hn. destruct (IH Hxs ltac:(lra)) as [Ht He].
  cbn [fold_left Nat.pred sum fold_right].
  rewrite Rplus_0_r. destruct xs as [|y ys].
  - simpl. unfold add. rewrite Rplus_0_l, rnd_exact by apply Hx. split; [exact Hx|linear].
  - cbn [length Nat.pred] in *. rewrite S_INR in *. pose proof (pos_INR (length ys)).
    rewrite Rmult_plus_distr_l, Rmult_1_r. pose proof (proj2 Hx).
    apply add_error; auto using terms_nonneg; [lra|]. apply Rabs_le. unfold UNIT. nra.
Qed.

Lemma compensated_error xs : Forall term xs -> INR (length xs) <= 0x1p25 ->
  let m := INR (length xs) in let total := fold_left accumulate xs (0, 0) in
  format (fst total) /\ format (snd total) /\ Rabs (snd total) <= 2 * UNIT * (m * sum xs) /\
  Rabs (fst total + snd total - sum xs) <= 2 * UNIT * UNIT * (m * m * sum xs).
Proof.
  cbv zeta. induction xs as [|x xs IH] using rev_ind.
  { simpl. repeat split; try apply generic_format_0; linear. }
  rewrite Forall_app, Forall_cons_iff, fold_left_app, sum_app, last_length, S_INR.
  intros (Hxs & [Fx Px] & _) Hn. specialize (IH Hxs ltac:(lra)). apply terms_nonneg in Hxs.
  destruct (fold_left accumulate xs (0, 0)) as [h c]. destruct IH as (Fh & Fc & Hc & Hd).
  pose proof (pos_INR (length xs)). set (m := INR _) in *. set (T := sum xs) in *.
  cbn [fold_left accumulate fst snd sum fold_right] in *.
  pose proof (two_sum_exact h x Fh Fx) as E.
  assert (Fe : format (snd (two_sum h x))) by apply format_rnd.
  set (e := snd (two_sum h x)) in *. cbn [two_sum fst] in *. unfold add in *. clearbody e m T.
  assert (0 <= m * T <= 0x1p25 * T) by nra. assert (0 <= m * (m * T) <= 0x1p25 * (m * T)) by nra.
  assert (0 <= m * x) by nra. assert (0 <= m * (m * x)) by nra.
  pose proof (rnd_sum_error h x (1.01 * (T + x)) Fh Fx ltac:(linear)).
  pose proof (rnd_sum_error c e (UNIT * (2 * m * T + 1.01 * (T + x))) Fc Fe ltac:(linear)).
  repeat split; try apply format_rnd; linear.
Qed.

Lemma subtotals_error blocks :
  Forall term (concat blocks) -> Forall (fun block => length block <= 16)%nat blocks ->
  let subtotals := map (fun block => fold_left add block 0) blocks in
  Forall term subtotals /\ near 15.1 (sum subtotals) (sum (concat blocks)).
Proof.
  intros Ht Hn. induction Hn as [|b bs Hb _ IH]; simpl in *; [split; [constructor|linear]|].
  apply Forall_app in Ht. destruct Ht as [Tb Tbs]. destruct (IH Tbs) as [A B].
  assert (INR (Nat.pred (length b)) <= INR 15) by (apply le_INR; lia). apply le_INR in Hb.
  simpl INR in *.
  destruct (plain_error b Tb ltac:(lra)) as [C D]. split; [now constructor|].
  apply terms_nonneg in Tb. assert (INR (Nat.pred (length b)) * sum b <= 15 * sum b) by nra.
  rewrite sum_app. linear.
Qed.

Lemma summed_error depth xs s : summed depth xs s -> INR depth <= 50 -> Forall term xs ->
  term s /\ near (16.4 + 1.001 * INR depth) s (sum xs).
Proof.
  induction 1 as [depth blocks Hm Hn|depth xs ys s t _ IHs _ IHt]; intros Hd Ht;
    pose proof (pos_INR depth).
  - destruct (subtotals_error blocks Ht Hn) as [Ts Es]. unfold lane_sum.
    rewrite (INR_IZR_INZ BLOCK) in Hm. simpl Z.of_nat in Hm.
    rewrite <- (map_length (fun block => fold_left add block 0)) in Hm. set (ys := map _ _) in *.
    destruct (compensated_error ys Ts ltac:(lra)) as (Fh & Fc & _ & Hc).
    apply terms_nonneg in Ts, Ht. pose proof (pos_INR (length ys)). set (m := INR (length ys)) in *.
    assert (m * m <= 0x1p50) by nra. assert (m * m * sum ys <= 0x1p50 * sum ys) by nra.
    assert (0 <= INR depth * sum (concat blocks)) by nra.
    pose proof (rnd_sum_error _ _ (1.001 * sum ys) Fh Fc ltac:(linear)).
    split; [split; [apply format_rnd|apply rnd_nonneg]|unfold add at 1]; linear.
  - apply Forall_app in Ht. rewrite S_INR, sum_app in *.
    destruct (IHs ltac:(lra) (proj1 Ht)), (IHt ltac:(lra) (proj2 Ht)), Ht.
    replace (16.4 + _) with (16.4 + 1.001 * INR depth + 1.001) by ring.
    apply add_error; auto using terms_nonneg. lra.
Qed.

Theorem row_sum_error terms s :
  row_sum terms s -> Forall term terms -> term s /\ near 20 s (sum terms).
Proof.
  intros (dealt & P & H) Ht. apply (Permutation_Forall P) in Ht.
  rewrite (sum_permuted _ _ P).
  change (Nat.log2 WIDTH) with 3%nat in H.
  destruct (summed_error _ _ _ H ltac:(simpl; lra) Ht) as [T E]. split; [exact T|].
  apply terms_nonneg in Ht. simpl INR in E. linear.
Qed.

(** * Keeping the greatest term out of a sum *)

(** The kernel counts the entries that equal [top], and sums the weights of the others. *)
Definition ties (top : R) (xs : list R) : R := INR (count_occ Req_EM_T xs top).
Definition untied (w : R -> R) (top x : R) : R := select (Req_bool x top) 0 (w x).

Lemma untied_sum w top xs : sum (map w xs) = ties top xs * w top + sum (map (untied w top) xs).
Proof.
  unfold ties. induction xs as [|x xs IH]; [simpl; ring|]. cbn [map count_occ]. unfold untied at 1.
  destruct (Req_EM_T x top) as [->|]; [rewrite S_INR, Req_bool_true|rewrite Req_bool_false];
    auto; simpl; rewrite IH; ring.
Qed.

Lemma ties_exact top xs : In top xs -> INR (length xs) <= 0x1p32 ->
  1 <= ties top xs /\ sub (ties top xs) 1 = ties top xs - 1.
Proof.
  intros H%(count_occ_In Req_EM_T)%le_INR Hn.
  pose proof (le_INR _ _ (count_occ_bound Req_EM_T top xs)).
  split; [exact H|]. apply rnd_exact. unfold ties. rewrite INR_IZR_INZ, <- minus_IZR.
  apply format_integer, Rabs_lt. rewrite minus_IZR, <- INR_IZR_INZ. simpl in H. lra.
Qed.
