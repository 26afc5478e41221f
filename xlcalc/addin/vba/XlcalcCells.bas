Option Explicit
Option Private Module

' What goes to Python, and what comes back.

Private Const WHOLE_LINE As Long = @whole_line
Private Const REFUSED As String = "@refused"
Private Const NOT_AVAILABLE As String = "@not_available"
Private Const AS_MESSAGE As Long = @as_message
Private Const AS_ERROR_AND_MESSAGE As Long = @as_error_and_message

' The arguments with each range as its values. Whole columns end at the last entry of any of them.
Public Function XlcalcValues(ByVal given As Variant) As Variant
    Dim values() As Variant, place As Long, kept As Long
    ReDim values(LBound(given) To UBound(given))
    kept = RowsToKeep(given)
    For place = LBound(given) To UBound(given)
        If Not IsObject(given(place)) Then
            values(place) = given(place)
        ElseIf given(place).Areas.Count > 1 Then
            Err.Raise 5, , "A range is in several pieces. Give one block of cells."
        ElseIf kept > 0 And given(place).Rows.Count > 1 Then
            values(place) = given(place).Resize(kept).Value
        Else
            values(place) = given(place).Value
        End If
    Next place
    XlcalcValues = values
End Function

' 0 for all of them. Lengths are compared first, since cutting could make unequal ranges equal.
Private Function RowsToKeep(ByRef given As Variant) As Long
    Dim place As Long, longest As Long, used As Long
    For place = LBound(given) To UBound(given)
        If RowsIn(given, place) > longest Then longest = RowsIn(given, place)
    Next place
    If longest < WHOLE_LINE Then Exit Function
    ' At least two, or a range would pass for a single value.
    used = 2
    For place = LBound(given) To UBound(given)
        If RowsIn(given, place) > 1 Then
            If RowsIn(given, place) <> longest Then
                Err.Raise 5, , "The ranges differ in length. Make them start and end together."
            End If
            If Not IsObject(given(place)) Then Exit Function
            used = LastEntry(given(place), used)
        End If
    Next place
    RowsToKeep = used
End Function

Private Function RowsIn(ByRef given As Variant, ByVal place As Long) As Long
    If IsObject(given(place)) Then
        RowsIn = given(place).Rows.Count
    ElseIf IsArray(given(place)) Then
        If HasColumns(given(place)) Then RowsIn = UBound(given(place), 1) - LBound(given(place), 1) + 1
    End If
End Function

' Found by halving: End(xlUp) skips filtered rows, and UsedRange grows with our own results.
Private Function LastEntry(ByVal block As Range, ByVal least As Long) As Long
    Dim low As Long, high As Long, middle As Long
    low = least
    high = block.Worksheet.UsedRange.Row + block.Worksheet.UsedRange.Rows.Count - block.Row
    If high > block.Rows.Count Then high = block.Rows.Count
    Do While low < high
        middle = (low + high) \ 2
        If Application.WorksheetFunction.CountA(block.Resize(high - middle).Offset(middle)) > 0 Then
            low = middle + 1
        Else
            high = middle
        End If
    Loop
    LastEntry = low
End Function

' xlwings cannot return an error, so Python sends its text. It gives one value, a flat row, or a block.
Public Function XlcalcWithErrors(ByVal result As Variant) As Variant
    Dim down As Long, across As Long
    If Not IsArray(result) Then
        result = AsCell(result)
    ElseIf HasColumns(result) Then
        For across = LBound(result, 2) To UBound(result, 2)
            For down = LBound(result, 1) To UBound(result, 1)
                If VarType(result(down, across)) = vbString Then result(down, across) = AsCell(result(down, across))
            Next down
        Next across
    Else
        For across = LBound(result) To UBound(result)
            result(across) = AsCell(result(across))
        Next across
    End If
    XlcalcWithErrors = result
End Function

Private Function AsCell(ByVal item As Variant) As Variant
    AsCell = item
    If VarType(item) <> vbString Then Exit Function
    If item = REFUSED Then AsCell = CVErr(xlErrValue)
    If item = NOT_AVAILABLE Then AsCell = CVErr(xlErrNA)
End Function

Private Function HasColumns(ByRef items As Variant) As Boolean
    On Error GoTo flat
    HasColumns = UBound(items, 2) >= LBound(items, 2)
flat:
End Function

Public Function XlcalcFailed(ByVal failure As Long, ByVal message As String) As Variant
    Select Case failure
        Case AS_MESSAGE
            XlcalcFailed = message
        Case AS_ERROR_AND_MESSAGE
            XlcalcFailed = Array(CVErr(xlErrValue), Left$(message, 255))
        Case Else
            XlcalcFailed = CVErr(xlErrValue)
    End Select
End Function
