(** narrow.narrow_bounds, from the utilities to the bounds, for any number of classes up to 2^32. *)

Set Warnings "-ambiguous-paths".
From Interval Require Import Tactic.
From Verified Require Export Corner Margin.

Lemma rivals_in (x : R) xs i : In x (rivals xs i) -> In x xs.
Proof.
  intros [H|H]%in_app_or; [rewrite <- (firstn_skipn i xs)|rewrite <- (firstn_skipn (S i) xs)];
    apply in_or_app; auto.
Qed.

Lemma rivals_length (xs : list R) i : (length (rivals xs i) <= length xs)%nat.
Proof. unfold rivals. rewrite app_length, firstn_length, skipn_length. lia. Qed.

Lemma rivals_error ws i top rest :
  Forall term ws -> (i < length ws)%nat -> INR (length ws) <= 0x1p32 ->
  In top ws -> nth i ws 0 <= 1.001 * top -> row_sum (map (untied id top) ws) rest ->
  let exact := sum ws - nth i ws 0 in
  Rabs (rivals_sum (nth i ws 0) top (ties top ws) rest - exact) <= 43.1 * UNIT * exact + TRACE.
Proof.
  intros Ht Hi%(nth_In ws 0) Hn Htop Hown Hrest. set (own := nth i ws 0) in *. cbv zeta.
  assert (Hu : Forall term (map (untied id top) ws)).
  { apply Forall_map. revert Ht. apply Forall_impl. intros w. unfold untied.
    destruct Req_bool; auto using term_0. }
  destruct (row_sum_error _ _ Hrest Hu) as [_ Er]. pose proof (terms_nonneg _ Hu).
  destruct (ties_exact top ws Htop Hn) as [T1 Ts].
  pose proof (untied_sum id top ws) as E. rewrite map_id in E. rewrite E. change (id top) with top.
  destruct (proj1 (Forall_forall _ _) Ht top Htop) as [_ Pt].
  assert (top <= ties top ws * top) by nra.
  assert (Ho : untied id top own <= sum (map (untied id top) ws)).
  { apply member_le_sum; [|exact Hi]. rewrite Forall_map in Hu.
    revert Hu. apply Forall_impl. now intros ? []. }
  set (U := sum (map _ ws)) in *. set (t := ties top ws) in *. clearbody U t own. clear E.
  unfold rivals_sum, untied, id in *. rewrite Ts. clear Ts. unfold sub, fma.
  destruct (Req_bool_spec own top) as [->|_]; cbn [select] in *.
  - pose proof (rnd_error ((t - 1) * top + rest) (1.001 * ((t - 1) * top + U)) ltac:(linear)).
    linear.
  - pose proof (rnd_error (t * top + rest) (1.001 * (t * top + U)) ltac:(linear)).
    pose proof (rnd_error (rnd (t * top + rest) - own) (1.001 * (t * top + U - own) + TRACE)
      ltac:(linear)).
    linear.
Qed.

(** The quotient for class [i], whose own weight is [a].
    The weights at the opposite ends are [ws]. *)
Definition narrow_share (a : R) (ws : list R) (top rest : R) (i : nat) : R :=
  div a (add a (rivals_sum (nth i ws 0) top (ties top ws) rest)).

Theorem narrow_error (f w : R -> R) a own others best rest i :
  (i < length others)%nat -> INR (length others) <= 0x1p32 ->
  is_weight a (f (nth i own 0)) -> Forall (fun x => is_weight (w x) (f x)) others ->
  In best others -> f (nth i others 0) <= f best -> 0x1p-47 <= f best ->
  0x1p-47 <= f (nth i own 0) + sum (map f (rivals others i)) ->
  row_sum (map (untied id (w best)) (map w others)) rest ->
  estimate 52 (narrow_share a (map w others) (w best) rest i) (corner_share f own others i).
Proof.
  intros Hi Hn Ha Hw Hb Hle Hbest Hden Hrest.
  assert (Ei : nth i (map w others) 0 = w (nth i others 0))
    by (rewrite (nth_indep _ 0 (w 0)), map_nth; [|rewrite map_length]; easy).
  pose proof (proj1 (Forall_forall _ _) Hw) as each.
  pose proof (weight_close _ _ (each _ Hb)). pose proof (weight_close _ _ (each _ (nth_In _ 0 Hi))).
  pose proof (rivals_error (map w others) i (w best) rest (proj1 (weights_close _ _ _ Hw))) as Er.
  rewrite map_length in Er. specialize (Er Hi Hn (in_map w _ _ Hb) ltac:(rewrite Ei; linear) Hrest).
  unfold narrow_share. set (r := rivals_sum _ _ _ _) in *. clearbody r. cbv zeta in Er.
  rewrite Ei, (sum_rivals w _ i Hi) in Er.
  destruct (weights_close w f (rivals others i)) as (_ & P & Ew).
  { apply Forall_forall. intros x Hx. apply each, (rivals_in _ _ _ Hx). }
  pose proof (le_INR _ _ (rivals_length others i)). pose proof (weight_close _ _ Ha).
  apply (estimate_le (47.2 + 4.1)); [|lra]. apply share_error; [lra|exact Ha|exact Hden|].
  destruct Ha as (_ & Pa & _). unfold add.
  pose proof (rnd_error (a + r) (1.001 * (f (nth i own 0) + sum (map f (rivals others i))))
    ltac:(linear)).
  linear.
Qed.

Lemma corner_share_shift k shift own others i :
  corner_share (fun x => exp (k * (x - shift))) own others i = corner_softmax k own others i.
Proof.
  unfold corner_softmax, corner_share. rewrite (shift_sum k shift 0).
  rewrite (map_ext _ (fun x => exp (k * x))) by (intros; f_equal; ring).
  replace (k * (nth i own 0 - shift)) with (k * nth i own 0 + k * (0 - shift)) by ring.
  rewrite exp_plus. pose proof (exp_pos (k * nth i own 0)). pose proof (exp_pos (k * (0 - shift))).
  pose proof (sum_nonneg (fun x => exp (k * x)) (rivals others i)
    (fun x => Rlt_le _ _ (exp_pos _))).
  field. split; nra.
Qed.

Lemma narrow_span k parts lower upper :
  splits k parts -> format lower -> format upper -> lower <= upper ->
  mul (fst parts) (sub upper lower) <= NARROW -> -32.1 <= k * (lower - upper).
Proof.
  intros (P & ? & ?) Fl%generic_format_opp Fu H1. unfold mul, NARROW. intros Hn.
  pose proof (rnd_sum_error _ _ (upper - lower) Fu Fl ltac:(linear)) as Hd.
  change (rnd _) with (sub upper lower) in Hd. set (d := sub upper lower) in *.
  assert (0 <= upper - lower <= 1.001 * d) by linear. assert (k <= 1.001 * fst parts) by linear.
  pose proof (rnd_error (fst parts * d) (fst parts * d) ltac:(apply Rabs_le; nra)).
  assert (fst parts * d <= 32.001) by linear.
  assert (k * (upper - lower) <= 1.001 * fst parts * (upper - lower)) by nra. nra.
Qed.

Definition is_greatest (top : R) (xs : list R) : Prop := In top xs /\ Forall (fun x => x <= top) xs.

Theorem narrow_encloses k parts lo hi top_lower top_upper low_rest high_rest u i :
  splits k parts -> Forall format lo -> Forall format hi -> INR (length u) <= 0x1p32 ->
  is_greatest top_lower lo -> is_greatest top_upper hi ->
  mul (fst parts) (sub top_upper top_lower) <= NARROW ->
  let low x := weight x top_upper parts 0 in
  let high x := weight x top_upper parts TRACE in
  row_sum (map (untied id (low top_lower)) (map low lo)) low_rest ->
  row_sum (map (untied id 1) (map high hi)) high_rest ->
  box lo hi u -> (i < length u)%nat ->
  below (narrow_share (low (nth i lo 0)) (map high hi) 1 high_rest i) <= softmax k u i <=
  above (narrow_share (high (nth i hi 0)) (map low lo) (low top_lower) low_rest i).
Proof.
  intros Hk Flo Fhi Hn [Il Ml] [Ih Mh] Hnarrow low high Slo Shi Hu Hi.
  pose proof (splits_nonneg _ _ Hk) as Pk. pose proof (corner_bounds k lo hi u i Pk Hu Hi) as B.
  rewrite <- !(corner_share_shift k top_upper) in B. set (f := fun x => exp _) in B.
  destruct Hu as [Ol Oh]. pose proof (ordered_length _ _ Ol) as Ll.
  pose proof (ordered_length _ _ Oh) as Lh.
  rewrite Forall_forall in *.
  assert (Pf : forall x, 0 <= f x) by (left; apply exp_pos).
  assert (If : forall x y, x <= y -> f x <= f y) by (intros; apply exp_le; nra).
  assert (O : forall j, nth j lo 0 <= nth j hi 0)
    by (intros j; apply Rle_trans with (nth j u 0); now apply ordered_nth).
  assert (Ml' : forall x, In x lo -> x <= top_upper).
  { intros x (j & Hj & <-)%(In_nth _ _ 0). apply (Rle_trans _ _ _ (O j)), Mh, nth_In. lia. }
  assert (Wl : forall x, In x lo -> is_weight (low x) (f x)) by (intros; apply weight_error; auto).
  assert (Wh : forall x, In x hi -> is_weight (high x) (f x)) by (intros; apply weight_error; auto).
  assert (Ii : In (nth i lo 0) lo /\ In (nth i hi 0) hi) by (split; apply nth_In; lia). destruct Ii.
  assert (Top : 0x1p-47 <= f top_lower).
  { apply Rle_trans with (exp (-32.1)); [unfold Rdiv; interval with (i_prec 30)|apply exp_le].
    apply (narrow_span k parts); auto. }
  assert (Total : 0x1p-47 <= f (nth i lo 0) + sum (map f (rivals lo i))).
  { rewrite <- sum_rivals by lia. apply (Rle_trans _ _ _ Top), member_le_sum; [|exact Il].
    now apply Forall_forall. }
  pose proof (If _ _ (O i)). pose proof (If _ _ (Ml' _ Il)).
  pose proof (sum_le f _ _ If (ordered_rivals _ _ i Ol)).
  pose proof (sum_le f _ _ If (ordered_rivals _ _ i Oh)).
  rewrite <- (weight_1 top_upper parts TRACE (Fhi _ Ih)) in Shi |- *.
  fold (high top_upper) in Shi |- *.
  split; [eapply Rle_trans; [|apply B]|eapply Rle_trans; [apply B|]];
    apply margin_encloses, (estimate_le 52); try lra;
    apply narrow_error; rewrite ?Forall_forall, ?Ll, <- ?Lh; auto; lra.
Qed.
