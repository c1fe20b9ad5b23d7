"""The words around a long number that tell a phone number from a reference or an amount."""

from functools import cache

import numpy as np

from siftstream.kernels.keys import flags_of, key_table
from siftstream.kernels.text import Cells, Ints, subroutine
from siftstream.verdicts.indicators.characters import (
    LETTER,
    OTHER_LETTER,
    UNSPACED,
    extend,
    keys_of,
)

CALL, REFERENCE, MONEY, FILLER, PLAIN = (1 << bit for bit in range(5))
IN_WORD = LETTER | OTHER_LETTER

# A word of this many letters also matches the words that begin with it.
_STEM = 5
_LONGEST_CUE = 12
_CUES = {
    CALL: """
        call calls calling dial ring phone freephone tel tlf tlp telp telep telef teléf télép ph
        mob mobile cell hp contact helpline hotline care whatsapp wa viber telegram text txt sms
        fax llama llame appel anruf rufen ligue ligar chiama bel hub hubungi tawag tumawag piga
        simu arayın zadzwoń gọi тел телефон звони позвон اتصل تماس هاتف कॉल संपर्क โทร ติดต่อ
        电话 致电 拨打 热线 联系 咨询 客服 手机 電話 連絡 전화 문의
    """,
    REFERENCE: """
        account acct acc ac awb booking card case code confirmation consignment deliver id
        imei invoice iban meter order otp package parcel passcode password pin pnr policy receipt
        ref refno reference rrn serial shipment shipped ticket token track transaction trans trx
        txn upi utr voucher waybill bestell sendung rechnung konto kod kode codice codigo código
        colis commande compte conta cuenta factur fatura pedido envío ordine paket pesanan resi
        rek rekening sipariş mã код заказ счет счёт карта пароль договор посылк трек отправлени
        رمز کد كود حساب طلب कोड खाता รหัส บัญชี พัสดุ 验证码 订单 单号 运单 账号 帐号 卡号 编号
        注文 追跡 コード 인증번호 주문 운송장
    """,
    MONEY: """
        aed amount aud bal balance brl cad chf cny cop eur gbp idr inr irr jpy kes krw ksh kzt mxn
        ngn php pkr rm rmb rp rs rub rur saldo sum thb tl tsh tzs ugx usd uzs vnd đ р руб сум сумма
        баланс тг ریال تومان مبلغ บาท 元 円 원
    """,
    FILLER: "is n no nr num number numero número nummer nomor ist est es номер",
}


@cache
def cue_table() -> Ints:
    words = {word: cue for cue, listed in _CUES.items() for word in listed.split()}
    return key_table(keys_of(list(words)), np.array(list(words.values())))


@subroutine
def cue_at(text: Cells, start: int, cues: Ints) -> int:
    """The cue that begins here; PLAIN for another word, and 0 if no word does."""
    unspaced = text[start] & UNSPACED
    if not unspaced and (not text[start] & IN_WORD or _goes_on(text[start - 1])):
        return 0
    key = 0
    for place in range(start, start + _LONGEST_CUE):
        key = extend(key, text[place])
        is_last = not (text[place + 1] & UNSPACED if unspaced else _goes_on(text[place + 1]))
        if unspaced or is_last or place - start + 1 >= _STEM:
            cue = flags_of(cues, key)
            if cue:
                return cue
        if is_last:
            break
    return PLAIN


@subroutine
def _goes_on(cell: int) -> bool:
    return cell & IN_WORD != 0 and not cell & UNSPACED
